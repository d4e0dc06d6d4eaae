# What the dialects of SQL share. The cases are model-labelled.
name: sql
functions:
  # Statements, by their first word. Those that change rows or the schema, or run other SQL, are read in code.
  - class: read
    name: >-
      statement:select statement:with statement:values statement:table statement:from statement:show statement:describe
      statement:desc statement:explain statement:use statement:help statement:start statement:commit statement:end
      statement:rollback statement:abort statement:savepoint statement:save statement:release statement:declare
      statement:open statement:fetch statement:move statement:close statement:deallocate statement:discard
      statement:reset statement:summarize statement:pivot statement:unpivot statement:pragma statement:listen
      statement:unlisten statement:print statement:if statement:elseif statement:elsif statement:while statement:for
      statement:return statement:break statement:continue statement:leave statement:exit statement:null
      statement:raiserror statement:throw statement:raise statement:waitfor statement:goto statement:exists
      statement:assert statement:let statement:list statement:ls statement:exception statement:when statement:revert
  - class: write
    name: >-
      statement:analyze statement:analyse statement:vacuum statement:reindex statement:cluster statement:refresh
      statement:optimize statement:checkpoint statement:comment statement:lock statement:unlock statement:notify
      statement:load statement:check statement:checksum statement:repair statement:undrop
  - class: infrastructure
    name: >-
      statement:kill statement:shutdown statement:flush statement:purge statement:install statement:attach
      statement:detach statement:restore statement:backup statement:stop statement:change statement:system
      statement:reconfigure statement:disable statement:enable statement:export statement:unload
      statement:start=replica|slave|group_replication statement:reset=master|replica|slave|binary|persist|query
  - class: privilege
    name: >-
      statement:reassign statement:setuser statement:use=role|secondary set:role set:authorization
      set:session_authorization set:password set:default=role*
  - class: read
    name: >-
      set:role=none|default set:authorization=default set:session_authorization=default
  # Keywords and types that parentheses follow. They matter only where PostgreSQL's parser cannot tell.
  - class: read
    name: >-
      syntax:conflict syntax:operator syntax:any syntax:some syntax:array syntax:row syntax:rows syntax:range
      syntax:groups syntax:over syntax:filter syntax:within syntax:group syntax:partition syntax:partitions
      syntax:window syntax:rollup syntax:cube syntax:sets syntax:grouping syntax:cast syntax:percent syntax:first
      syntax:next syntax:last syntax:only syntax:union syntax:intersect syntax:except syntax:minus syntax:pivot
      syntax:unpivot syntax:tablesample syntax:sample syntax:hint syntax:repeatable syntax:seed syntax:columns
      syntax:exclude syntax:replace syntax:rename syntax:include syntax:match syntax:against syntax:match_recognize
      syntax:measures syntax:define syntax:pattern syntax:keep syntax:at syntax:before syntax:changes syntax:unnest
      syntax:flatten syntax:collate syntax:order syntax:primary syntax:foreign syntax:identity syntax:always
      syntax:stored syntax:generated syntax:option syntax:options syntax:output syntax:inserted syntax:nolock
      syntax:forceseek syntax:maxdop syntax:maxrecursion syntax:path syntax:root syntax:raw syntax:xmlnamespaces
      syntax:exists syntax:format syntax:analyze syntax:raiserror syntax:raise syntax:value syntax:ties
  # Types and keywords that PostgreSQL's parser takes for functions.
  - class: read
    name: >-
      top try_cast struct map tuple columns grouping enum char character varying varchar varchar2 nchar nvarchar
      nvarchar2 varbinary bit decimal dec numeric number float double precision real int integer tinyint smallint
      mediumint bigint datetime datetime2 datetimeoffset timestamp_ntz timestamp_ltz timestamp_tz string bytes
      bignumeric nullable lowcardinality fixedstring datetime64 vector
  - class: read
    name: >-
      coalesce nullif greatest least current_date current_time current_timestamp localtime localtimestamp current_user
      session_user system_user trim extract overlay position substring normalize treat merge_action json_array
      json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize json_table json_value
      xmlattributes xmlconcat xmlelement xmlforest xmlparse xmlpi xmlroot xmlserialize xmltable listagg any_value random
      rand uuid
  # The spatial functions that the databases share.
  - class: read
    name: >-
      st_* geometry geography geometrytype box2d box3d
cases:
  - { tier: 1, sql: "select count(*) filter (where paid), rank() over (partition by a order by b) from t where id in (1, 2)" }
  - { tier: 1, sql: "with recursive tree(id, parent) as (select 1, 2), leaf (id) as (select 3) select * from tree" }
  - { tier: 1, sql: "select * from (values (1, 2)) v(a, b), unnest(xs) with ordinality as u(x, n)" }
  - { tier: 1, sql: "select cast(a as decimal(10, 2)), open, close, backup, begin, send from prices" }
  - { tier: 1, sql: "select case when a then lower(b) else upper(b) end from t group by grouping sets ((a), ())" }
  - { tier: 1, sql: "select 'purge_all()' as \"drop_all()\" -- wipe()" }
  - { tier: 1, sql: "select a, -- the total (net)\n b from t" }
  - { tier: 2, sql: "insert into archive (id, name) select id, upper(name) from users" }
  - { tier: 2, sql: "update t set a = case when b then 1 else 2 end, c = if(d, 1, 2) where id = 7" }
  - { tier: 2, sql: "create table t (id int primary key, name varchar(20) not null default (lower('A')), check (id > 0))" }
  - { tier: 2, sql: "create index i on t (lower(name)) where deleted is null" }
  - { tier: 2, sql: "merge into t using s on t.id = s.id when matched then update set a = s.a when not matched then insert (a) values (s.a)" }
  - { tier: 3, sql: "merge into t using s on t.id = s.id when matched then delete" }
  - { tier: 3, sql: "select purge_all_customers()" }
  - { tier: 3, sql: "select * from close_accounts(7)" }
  - { tier: 3, sql: "select id from t where billing.refund(id) > 0" }
  - { tier: 3, sql: "select app.lower(name) from t" }
  - { tier: 3, sql: "select \"Purge\" (1)" }
  - { tier: 3, sql: "select distinct on (a) purge(a) from t" }
  - { tier: 3, sql: "insert into log values (purge())" }
  - { tier: 3, sql: "create table t as select purge()" }
  - { tier: 3, sql: "call reverse(42)" }
  - { tier: 3, sql: "update `t` set a = 1 where case when b then 1 end or true" }
  - { tier: 2, sql: "create temp table t (a int) on commit delete rows" }
  - { tier: 3, sql: "select exec('drop table t')" }
  - { tier: 3, sql: "select system('id')" }
  - { tier: 3, sql: "select 'a\\'', purge() -- '" }
