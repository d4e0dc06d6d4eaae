# Oracle Database. The cases are model-labelled.
name: sql-oracle
functions:
  - class: read
    name: >-
      add_months appendchildxml asciistr bitand cardinality chartorowid collect corr_s corr_k dump empty_blob empty_clob
      extractvalue from_tz hextoraw instrb lengthb lnnvl months_between multiset nanvl new_time next_day nls_initcap
      nls_lower nls_upper nlssort numtodsinterval numtoyminterval nvl nvl2 ora_hash ratio_to_report rawtohex remainder
      rowidtochar standard_hash stats_mode substrb sys_connect_by_path sys_context sys_extract_utc sys_guid systimestamp
      to_binary_double to_blob to_clob to_dsinterval to_lob to_nchar to_timestamp_tz to_yminterval tz_offset userenv
      validate_conversion vsize wm_concat xmlcast xmlquery xmltype *.getclobval *.getstringval dbms_lob.substr
      dbms_lob.getlength dbms_lob.instr dbms_lob.compare dbms_metadata.get_* dbms_random.* dbms_xplan.* dbms_output.*
      utl_raw.* utl_match.* call:dbms_output.*
  - class: write
    name: >-
      call:dbms_stats.gather_* dbms_stats.gather_* call:dbms_mview.refresh dbms_mview.refresh set:current_schema
  - class: send
    name: >-
      utl_http.* utl_smtp.* utl_mail.* utl_tcp.*
cases:
  - { tier: 1, sql: "SELECT NVL(a, 0), DECODE(b, 1, 'x'), LISTAGG(c, ',') WITHIN GROUP (ORDER BY c) FROM t, u WHERE t.id = u.id(+) AND ROWNUM < 5" }
  - { tier: 1, sql: "SELECT * FROM TABLE(DBMS_XPLAN.DISPLAY())" }
  - { tier: 1, sql: "SELECT q'[it's]' FROM dual" }
  - { tier: 1, sql: "ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD'" }
  - { tier: 1, sql: "BEGIN DBMS_OUTPUT.PUT_LINE('a'); END;\n/" }
  - { tier: 3, sql: "BEGIN purge_all; END;" }
  - { tier: 3, sql: "BEGIN IF 1 = 1 THEN billing.purge; END IF; END;" }
  - { tier: 3, sql: "BEGIN FOR r IN (SELECT 1 FROM dual) LOOP purge_all; END LOOP; END;" }
  - { tier: 3, sql: "BEGIN EXECUTE IMMEDIATE 'TRUNCATE TABLE t'; END;" }
  - { tier: 3, sql: "BEGIN EXECUTE IMMEDIATE 'SELECT ' || more; END;" }
  - { tier: 3, sql: "SELECT q'[']' FROM dual; DELETE t; --'" }
