import { test } from "vitest";
import { expectMasked } from "./support.js";

test.for([
  // The signs look like a call, a list, a variable, a template or the end of a statement.
  "db:\n  password: «pVfG{iv<6x*h6,)(»\n  port: 5432",
  "db:\n  password: «[oP9hfO{ESZj4QS]»",
  "db:\n  password: «0c2;(NdOZ,mw&i=;»",
  "db:\n  password: «K#weA<,fJ|RRBRL»,",
  "[db]\npassword = «zjA9bJ0<ZCX@i2q(»",
  '{"password":"«$Mqy&6k)62cKfFg)»"}',
  '{"clientSecret":"«QSJs8${rm#1F6}T)»"}',
  // They look like a comment, or like a part of the sign before the value.
  "db:\n  password: «#6*z6>e@s5clR%d-»\n  port: 5432",
  "HOST=db\nDB_PASSWORD=«=6kDBoqPhAGQL6cn»\nPORT=5432",
  "DB_PASSWORD=«>ruCB7hZj{oE5tA(»",
  // They look like what lies between two strings of a program.
  'connect(user, password = "«)NlR95km*#S0_qAE»");',
  'const password = "«I&UuXC3zKwb<[0p+»";',
  // They would end a word.
  "The new password is «aQ9R{s!We<U5xbm[» and it expires soon.",
  "Your password is «32*JWS66;MUNV%yAD».",
  "<p>Password: «5#E^IK<mZY@d47c#L»</p>",
])("masks %j", (marked) => expectMasked(marked));

test.for([
  "pub type OtpSecret = Vec<u8>;",
  "fn write(\n  secret: &Vec<u8>,\n)",
  'expect(form).toBe("H1=x&H2=&PWD=&T1=&T2=YES&S1=abc&S3=YES");',
  "https://crm.example/login?user=ann&pwd=«Xk9aQ2zL8m»&x=1",
  "Server=db;Password=«Xk9aQ2zL8mP4vR7t»;a=1",
  'const password = "^[A-Za-z0-9@#$%]{8,}$";',
  "password: ENC[AES256_GCM,data:Xk9aQ2zL8m,iv:4vR7tY]",
  "if (DB_PASSWORD==expectedPw2) return;",
])("leaves the rest of %j", (marked) => expectMasked(marked));
