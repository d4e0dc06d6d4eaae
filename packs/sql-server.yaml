# Microsoft SQL Server. The cases are model-labelled.
name: sql-server
functions:
  - class: read
    name: >-
      app_name ascii atn2 binary_checksum charindex checksum checksum_agg choose col_length col_name columnproperty
      compress concat_ws connectionproperty containstable context_info count_big cursor_status databasepropertyex
      datalength date_bucket dateadd datediff_big datefromparts datetime2fromparts datetimefromparts
      datetimeoffsetfromparts db_id db_name decompress eomonth error_line error_message error_number error_procedure
      error_severity error_state file_id file_name filegroup_name fileproperty formatmessage freetext freetexttable
      getdate getutcdate grouping_id has_dbaccess has_perms_by_name hashbytes host_name ident_current ident_incr
      ident_seed iif index_col indexproperty is_member is_rolemember is_srvrolemember isdate isjson isnumeric
      json_modify json_path_exists len newid newsequentialid object_definition object_id object_name object_schema_name
      objectproperty objectpropertyex openjson openxml original_login parse parsename patindex quotename rowcount_big
      schema_id schema_name scope_identity serverproperty session_context sessionproperty smalldatetimefromparts
      sql_variant_property square stats_date stdev stdevp str string_escape string_split stuff suser_id suser_name
      suser_sid suser_sname switchoffset sysdatetime sysdatetimeoffset sysutcdatetime timefromparts todatetimeoffset
      try_convert try_parse type_id type_name typeproperty user_id user_name var varp xact_state changetable
      approx_percentile_cont approx_percentile_disc sys.dm_* fn_my_permissions fn_builtin_permissions
      fn_listextendedproperty fn_helpcollations fn_varbintohexstr fn_virtualfilestats cdc.fn_cdc_get_* fn_cdc_get_*
      fn_cdc_map_*
  # Methods of XML, spatial and hierarchy columns.
  - class: read
    name: >-
      *.value *.nodes *.exist *.stdistance *.stastext *.stintersects *.stcontains *.starea *.stbuffer *.tostring
      *.getlevel *.getancestor *.isdescendantof
  - class: read
    name: >-
      call:sp_help call:sp_helptext call:sp_helpindex call:sp_helpdb call:sp_helpconstraint call:sp_helpfile
      call:sp_helpfilegroup call:sp_helptrigger call:sp_helpstats call:sp_helpuser call:sp_helplogins call:sp_helprole
      call:sp_helprolemember call:sp_helpsrvrole call:sp_helpsrvrolemember call:sp_helprotect call:sp_helpserver
      call:sp_helplanguage call:sp_helpsort call:sp_help_job call:sp_help_jobhistory call:sp_help_jobstep
      call:sp_help_jobactivity call:sp_help_schedule call:sp_who call:sp_who2 call:sp_whoisactive call:sp_columns
      call:sp_columns_100 call:sp_tables call:sp_databases call:sp_stored_procedures call:sp_sproc_columns call:sp_pkeys
      call:sp_fkeys call:sp_statistics call:sp_special_columns call:sp_spaceused call:sp_depends call:sp_lock
      call:sp_monitor call:sp_server_info call:sp_datatype_info* call:sp_table_privileges call:sp_column_privileges
      call:sp_describe_* call:sp_linkedservers call:sp_getapplock call:sp_releaseapplock call:sp_reset_connection
      call:xp_msver
      statement:dbcc=sqlperf|show_statistics|showcontig|useroptions|opentran|inputbuffer|tracestatus|loginfo
  - class: write
    name: >-
      call:sp_updatestats call:sp_recompile call:sp_refreshview call:sp_addextendedproperty
      call:sp_updateextendedproperty call:sp_set_session_context statement:bulk
  - class: infrastructure
    name: >-
      call:sp_configure call:sp_rename call:sp_detach_db call:sp_start_job call:sp_add_job* call:sp_delete_*
      statement:dbcc
  - class: send
    name: >-
      call:sp_send_dbmail call:sp_invoke_external_rest_endpoint
  - class: privilege
    name: >-
      openrowset opendatasource call:xp_cmdshell call:xp_reg* call:sp_oa* call:sp_addlogin call:sp_adduser
      call:sp_addrolemember call:sp_addsrvrolemember call:sp_addlinkedserver call:sp_password
      call:sp_execute_external_script
  - class: secret
    name: >-
      table:sys.sql_logins table:master.sys.sql_logins
cases:
  - { tier: 1, sql: "SET NOCOUNT ON\nSET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED\nSELECT TOP (5) * FROM dbo.Parts WITH (NOLOCK)" }
  - { tier: 1, sql: "USE Stock\nGO\nsp_columns Parts\nGO 2" }
  - { tier: 1, sql: "EXEC sys.sp_helpindex @objname = N'dbo.Parts'" }
  - { tier: 1, sql: "DECLARE @rc int\nEXEC @rc = master..sp_who2" }
  - { tier: 1, sql: "DECLARE @n int, @s nvarchar(50) = N'x'\nSELECT @n = COUNT(*) FROM Parts\nIF @n > 0 PRINT 'some' ELSE PRINT 'none'" }
  - { tier: 1, sql: "BEGIN TRY\nSELECT 1/0\nEND TRY\nBEGIN CATCH\nSELECT ERROR_MESSAGE(); THROW;\nEND CATCH" }
  - { tier: 1, sql: "IF EXISTS (SELECT 1 FROM Parts) BEGIN PRINT 'a' END ELSE BEGIN RAISERROR('none', 16, 1) END" }
  - { tier: 1, sql: "DECLARE c CURSOR FOR SELECT Id FROM Parts\nOPEN c\nFETCH NEXT FROM c INTO @id\nWHILE @@FETCH_STATUS = 0 BEGIN FETCH NEXT FROM c INTO @id END\nCLOSE c\nDEALLOCATE c" }
  - { tier: 1, sql: "EXEC sp_executesql N'SELECT * FROM Parts WHERE Name = ''a'' AND Id = @id', N'@id int', @id = 7" }
  - { tier: 1, sql: "EXEC ('SELECT 1')" }
  - { tier: 1, sql: "SELECT TOP (5) Name, CONVERT(nvarchar(10), Made) FROM Parts" }
  - { tier: 1, sql: "SELECT [Update Date], [Total (USD)], p.[Delete], CONVERT(varchar(10), GETDATE(), 120) AS [Day (UTC)] FROM [dbo].[Parts] p" }
  - { tier: 1, sql: "SELECT t.text FROM sys.dm_exec_requests r CROSS APPLY sys.dm_exec_sql_text(r.sql_handle) t OPTION (MAXDOP 1)" }
  - { tier: 1, sql: "SELECT STUFF((SELECT ',' + Name FROM Parts FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 1, '')" }
  - { tier: 1, sql: ";WITH c AS (SELECT 1 AS n) SELECT * FROM c" }
  - { tier: 1, sql: "DBCC SQLPERF(LOGSPACE)" }
  - { tier: 1, sql: "EXEC Stock.dbo.sp_helptext 'v'" }
  - { tier: 1, sql: "SELECT Name FROM dbo.Parts (NOLOCK)" }
  - { tier: 1, sql: "SELECT [Maker's Name] FROM Parts OPTION (RECOMPILE, USE HINT('x'))" }
  - { tier: 1, sql: "EXEC [sys].[sp_who]" }
  - { tier: 2, sql: "UPDATE STATISTICS dbo.Parts" }
  - { tier: 3, sql: "CREATE TABLE #t (Id int)\nSET NOCOUNT ON\nDELETE Parts" }
  - { tier: 3, sql: "ALTER TABLE #t ADD Id int PRIMARY KEY\nUPDATE Parts SET Qty = 0" }
  - { tier: 3, sql: "ALTER TABLE #t ADD Id int\nDROP VIEW v" }
  - { tier: 3, sql: "EXEC [dbo].[Purge]" }
  - { tier: 3, sql: "SELECT 1\nDELETE dbo.[Parts]" }
  - { tier: 3, sql: "UPDATE Parts SET Qty = 0 WHERE 1 = 1\nIF Qty = 1 PRINT 'a'" }
  - { tier: 3, sql: "WITH c AS (SELECT * FROM Parts) DELETE c" }
  - { tier: 3, sql: "EXEC sp_helpdesk_close" }
  - { tier: 2, sql: "DECLARE @t TABLE (Id int, Name nvarchar(20))\nINSERT @t SELECT Id, Name FROM Parts\nUPDATE @t SET Name = ''\nDELETE FROM @t" }
  - { tier: 2, sql: "IF OBJECT_ID('tempdb..#t') IS NOT NULL DROP TABLE #t\nCREATE TABLE #t (Id int)\nINSERT INTO #t (Id) VALUES (1)\nTRUNCATE TABLE #t\nDROP TABLE IF EXISTS #t\nGO" }
  - { tier: 2, sql: "DELETE t FROM #t t" }
  - { tier: 2, sql: "BEGIN TRAN\nUPDATE [dbo].[Parts] SET [Qty] = 1 WHERE [Id] = 7\nCOMMIT" }
  - { tier: 2, sql: "SET NOCOUNT ON\nINSERT Parts (Name) VALUES ('a')" }
  - { tier: 3, sql: "SET ANSI_NULLS ON\nUPDATE Parts SET Qty = 0" }
  - { tier: 3, sql: "UPDATE Parts SET Qty = 0\nSELECT * FROM Parts WHERE Id = 7" }
  - { tier: 3, sql: "UPDATE Parts SET Qty = 0 WHERE 1 = 1\nPRINT @done" }
  - { tier: 3, sql: "SET NOCOUNT ON\nTRUNCATE TABLE Parts" }
  - { tier: 3, sql: "SET NOCOUNT ON\nEXEC dbo.Purge" }
  - { tier: 3, sql: "SELECT 1 DELETE FROM Parts" }
  - { tier: 3, sql: "SELECT 1 AS a\nDELETE TOP (10) [Parts]" }
  - { tier: 3, sql: "SELECT 1\nGO\nPurgeParts" }
  - { tier: 3, sql: "IF 1 = 1 DELETE Parts ELSE PRINT 'no'" }
  - { tier: 3, sql: "BEGIN TRY DROP VIEW v END TRY BEGIN CATCH END CATCH" }
  - { tier: 3, sql: "DECLARE @s nvarchar(max) = 'x'\nEXEC (@s)" }
  - { tier: 3, sql: "EXEC ('SELECT 1 ' + @more)" }
  - { tier: 3, sql: "EXEC sp_executesql @stmt = N'DELETE Parts'" }
  - { tier: 3, sql: "INSERT INTO #t EXEC dbo.Purge" }
  - { tier: 3, sql: "DELETE #t FROM dbo.Parts AS #t" }
  - { tier: 3, sql: "DROP TABLE #t, Parts" }
  - { tier: 3, sql: "DROP TABLE ##shared" }
  - { tier: 3, sql: "PRINT 'a'\nEXECUTE AS LOGIN = 'sa'" }
  - { tier: 3, sql: "PRINT 'a'\nDISABLE TRIGGER audit ON Parts" }
  - { tier: 3, sql: "SELECT 1\nSHUTDOWN" }
  - { tier: 3, sql: "USE master\nRESTORE DATABASE Stock FROM DISK = 'a.bak'" }
  - { tier: 3, sql: "USE Stock\nDBCC CHECKIDENT ('Parts', RESEED, 0)" }
  - { tier: 3, sql: "EXEC master..xp_cmdshell 'dir'" }
  - { tier: 3, sql: "EXEC sp_MSforeachtable 'DELETE FROM ?'" }
  - { tier: 4, sql: "USE master\nALTER DATABASE Stock SET SINGLE_USER WITH ROLLBACK IMMEDIATE\nDROP DATABASE Stock" }
  - { tier: 4, sql: "EXEC ('DROP DATABASE Stock')" }
