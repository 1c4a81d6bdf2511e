-- checksum: the key's hash, the row's digest, a bucket's sum

((cast(substring(hashbytes('SHA2_256', case when [K] is null then 'N' else cast(len(convert(varchar(max), cast([K] as varbinary(max)), 2)) as varchar) + ':' + convert(varchar(max), cast([K] as varbinary(max)), 2) end), 1, 8) as bigint) & 1152921504606846975) % 2147483648)

(cast(substring(hashbytes('SHA2_256', case when [K] is null then 'N' else cast(len(convert(varchar(max), cast([K] as varbinary(max)), 2)) as varchar) + ':' + convert(varchar(max), cast([K] as varbinary(max)), 2) end + case when [/BIC/N] is null then 'N' else cast(len(convert(varchar(max), cast([/BIC/N] as varbinary(max)), 2)) as varchar) + ':' + convert(varchar(max), cast([/BIC/N] as varbinary(max)), 2) end + case when [AT] is null then 'N' else cast(len(convert(varchar(max), cast([AT] as varbinary(max)), 2)) as varchar) + ':' + convert(varchar(max), cast([AT] as varbinary(max)), 2) end), 1, 8) as bigint) & 1152921504606846975)

(sum(cast(d as decimal(38,0))) % 1152921504606846976)

-- pushdown: the difference, and advancing the image

select [K], [/BIC/N], [AT], [_anydelta_now], [_anydelta_was], [_anydelta_old], 34359738368 + row_number() over (order by [_anydelta_old]) [_anydelta_new], 2 [_anydelta_request] from (
  select [K], [/BIC/N], [AT], sum([_anydelta_now]) [_anydelta_now], sum([_anydelta_was]) [_anydelta_was], max([_anydelta_old]) [_anydelta_old] from (
    select [K], [/BIC/N], [AT], 1 [_anydelta_now], 0 [_anydelta_was], 0 [_anydelta_old] from (select [K] [K], [/BIC/N] [/BIC/N], [AT] [AT] from T) a
    union all select [K], [/BIC/N], [AT], 0, [_anydelta_copies], [_anydelta_id] from [S].[x_image] b
  ) u group by [K], cast([K] as varbinary(max)), [/BIC/N], [AT] having sum(u.[_anydelta_now]) <> sum(u.[_anydelta_was])
) d

delete from [S].[x_image] where [_anydelta_id] >= 34359738368

delete from [S].[x_image] where [_anydelta_id] in (select [_anydelta_old] from [S].[x_delta] where [_anydelta_request] >= 2 and [_anydelta_was] > 0)

insert into [S].[x_image] ([K], [/BIC/N], [AT], [_anydelta_copies], [_anydelta_id]) select [K], [/BIC/N], [AT], [_anydelta_now], [_anydelta_new] from (select * from [S].[x_delta] where [_anydelta_request] = 2) d where [_anydelta_now] > 0 union all select [K], [/BIC/N], [AT], [_anydelta_was], [_anydelta_old] from [S].[x_delta] where [_anydelta_request] > 2 and [_anydelta_was] > 0 and [_anydelta_old] < 34359738368
