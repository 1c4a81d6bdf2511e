-- checksum: the key's hash, the row's digest, a bucket's sum

mod(to_number(substr(rawtohex(standard_hash(case when "K" is null then 'N' else length(rawtohex(standard_hash("K", 'MD5'))) || ':' || rawtohex(standard_hash("K", 'MD5')) end, 'MD5')), 1, 15), 'XXXXXXXXXXXXXXX'), 2147483648)

to_number(substr(rawtohex(standard_hash(case when "K" is null then 'N' else length(rawtohex(standard_hash("K", 'MD5'))) || ':' || rawtohex(standard_hash("K", 'MD5')) end || case when "/BIC/N" is null then 'N' else length(rawtohex(standard_hash("/BIC/N", 'MD5'))) || ':' || rawtohex(standard_hash("/BIC/N", 'MD5')) end || case when "AT" is null then 'N' else length(rawtohex(standard_hash("AT", 'MD5'))) || ':' || rawtohex(standard_hash("AT", 'MD5')) end, 'MD5')), 1, 15), 'XXXXXXXXXXXXXXX')

mod(sum(cast(d as decimal(38,0))), 1152921504606846976)

-- pushdown: the difference, and advancing the image

select "K", "/BIC/N", "AT", "_anydelta_now", "_anydelta_was", "_anydelta_old", 34359738368 + row_number() over (order by "_anydelta_old") "_anydelta_new", 2 "_anydelta_request" from (
  select "K", "/BIC/N", "AT", sum("_anydelta_now") "_anydelta_now", sum("_anydelta_was") "_anydelta_was", max("_anydelta_old") "_anydelta_old" from (
    select "K", "/BIC/N", "AT", 1 "_anydelta_now", 0 "_anydelta_was", 0 "_anydelta_old" from (select "K" "K", "/BIC/N" "/BIC/N", "AT" "AT" from T) a
    union all select "K", "/BIC/N", "AT", 0, "_anydelta_copies", "_anydelta_id" from "S"."x_image" b
  ) u group by "K", standard_hash("K"), "/BIC/N", "AT" having sum(u."_anydelta_now") <> sum(u."_anydelta_was")
) d

delete from "S"."x_image" where "_anydelta_id" >= 34359738368

delete from "S"."x_image" where "_anydelta_id" in (select "_anydelta_old" from "S"."x_delta" where "_anydelta_request" >= 2 and "_anydelta_was" > 0)

insert into "S"."x_image" ("K", "/BIC/N", "AT", "_anydelta_copies", "_anydelta_id") select "K", "/BIC/N", "AT", "_anydelta_now", "_anydelta_new" from (select * from "S"."x_delta" where "_anydelta_request" = 2) d where "_anydelta_now" > 0 union all select "K", "/BIC/N", "AT", "_anydelta_was", "_anydelta_old" from "S"."x_delta" where "_anydelta_request" > 2 and "_anydelta_was" > 0 and "_anydelta_old" < 34359738368

-- change_table

create table "S"."log" ("_anydelta_id" number(19) generated always as identity, "_anydelta_sign" smallint, "K" nvarchar2(2000))

create table "S"."log_m" ("_anydelta_mark" varchar(40) primary key)

insert into "S"."log_m" values ('new')

create trigger "S"."log_i" after insert on "S"."T" for each row begin insert into "S"."log" ("_anydelta_sign", "K") values (1, :new."K"); end;

create trigger "S"."log_u" after update on "S"."T" for each row begin insert into "S"."log" ("_anydelta_sign", "K") values (-1, :old."K"); insert into "S"."log" ("_anydelta_sign", "K") values (1, :new."K"); end;

create trigger "S"."log_d" after delete on "S"."T" for each row begin insert into "S"."log" ("_anydelta_sign", "K") values (-1, :old."K"); end;
