-- Two days of a seven-column classification view, in DuckDB's SQL. The variable `rows` sets the size.
-- Each row draws a fate from 0 to 999: on day 2, five fates in a thousand change the class and three delete the row.
-- A quarter of a percent of new rows follow at the end. The key is (MANDT, CUOBJ).
create macro draw(id, stream, choices) as (hash(id * 16 + stream) % 1000000007 % choices)::bigint;
create macro numc(number, digits) as lpad(number::varchar, digits, '0');

create view objects as
select id, draw(id, 9, 1000) as fate, id >= getvariable('rows') as is_new, draw(id, 5, 20000) as class_number,
       '100' as MANDT,
       numc(id, 18) as CUOBJ,
       numc(draw(id, 1, 50000), 10) as CINT,
       ['MARA', 'MCH1', 'EQUI', 'IFLOT', 'KNA1', 'LFA1'][draw(id, 2, 6) + 1] as OBTAB,
       numc(draw(id, 3, 1000000007), 18) as OBJEK,
       ['001', '002', '003', '022', '023', '300'][draw(id, 4, 6) + 1] as KLART
from range(getvariable('rows')::bigint * 401 // 400) ids(id);

copy (select MANDT, CUOBJ, CINT, OBTAB, OBJEK, KLART, 'CL_' || class_number as CLASS
      from objects where not is_new) to 'day1.parquet';
copy (select MANDT, CUOBJ, CINT, OBTAB, OBJEK, KLART, 'CL_' || (class_number + (fate < 5)::int) % 20000 as CLASS
      from objects where is_new or fate not in (5, 6, 7)) to 'day2.parquet';
copy (from 'day2.parquet' order by hash(CUOBJ)) to 'day2-shuffled.parquet';
copy (from 'day1.parquet') to 'day1.csv';
copy (from 'day2.parquet') to 'day2.csv';
