# PostgreSQL's volatile functions, its settings and its common extensions. The rest is in its catalog's pack. The cases are model-labelled.
name: sql-postgres
functions:
  - class: read
    name: >-
      array_sample array_shuffle clock_timestamp timeofday current_query currval lastval gen_random_bytes
      gen_random_uuid gen_salt normal_rand random_normal setseed set_limit uuid_generate_v1 uuid_generate_v1mc
      uuid_generate_v4 uuid_generate_v7 uuidv4 uuidv7 pgp_pub_encrypt pgp_pub_encrypt_bytea pgp_sym_encrypt
      pgp_sym_encrypt_bytea pg_advisory_* pg_try_advisory_* pg_sleep pg_sleep_for pg_sleep_until pg_blocking_pids
      pg_safe_snapshot_blocking_pids pg_*_size pg_control_* pg_current_* pg_last_* pg_is_* pg_get_* pg_stat_get_*
      pg_xact_* pg_show_replication_origin_status pg_*_actual_version pg_export_snapshot pg_jit_available pg_lock_status
      pg_ls_waldir pg_notification_queue_usage pg_partition_ancestors pg_partition_tree pg_prepared_xact pg_relpages
      pg_sequence_last_value pg_stat_clear_snapshot pg_stat_statements pg_stat_statements_info pgstat* txid_status
      lo_get lo_open lo_close loread lo_lseek lo_lseek64 lo_tell lo_tell64 information_schema._pg_*
  # pgvector, PostGIS, TimescaleDB, HypoPG, Supabase, Aurora and Redshift.
  - class: read
    name: >-
      cosine_distance l1_distance l2_distance l2_norm l2_normalize inner_product vector_dims vector_norm binary_quantize
      subvector halfvec postgis_version postgis_full_version postgis_lib_version find_srid time_bucket
      time_bucket_gapfill locf interpolate approximate_row_count hypertable_size hypertable_detailed_size show_chunks
      hypopg hypopg_* auth.uid auth.jwt auth.role auth.email aurora_version aurora_replica_status
      json_extract_array_element_text is_valid_json strtol split_to_array
  - class: write
    name: >-
      nextval setval pg_notify lo_creat lo_create lo_from_bytea lo_put lowrite pg_prewarm brin_summarize_*
      gin_clean_pending_list create_hypertable
  - class: destroy
    name: >-
      lo_truncate lo_truncate64 drop_chunks
  - class: send
    name: >-
      http http_get http_post http_put http_patch http_delete net.http_* aws_lambda.invoke aws_s3.query_export_to_s3
  - class: privilege
    name: >-
      pg_read_file pg_read_binary_file pg_ls_dir pg_stat_file pg_file_* pg_terminate_backend pg_cancel_backend
      pg_reload_conf pg_promote pg_drop_* lo_import lo_export lo_unlink dblink dblink_* query_to_xml set_config
      cron.schedule* cron.unschedule
  - class: infrastructure
    name: >-
      pg_stat_reset* pg_stat_statements_reset pg_switch_wal pg_rotate_logfile pg_backup_* pg_create_* pg_wal_replay_*
      pg_replication_slot_advance pg_logical_slot_get_*
  - class: secret
    name: >-
      table:pg_shadow table:pg_authid table:pg_user_mapping table:pg_user_mappings table:vault.decrypted_secrets
  # These turn off triggers, checks or logs, or change where the server finds a string's end.
  - class: infrastructure
    name: >-
      set:session_replication_role set:standard_conforming_strings set:client_encoding set:names set:backslash_quote
      set:log_* set:pgaudit.* set:event_triggers set:allow_system_table_mods set:zero_damaged_pages
      set:lo_compat_privileges set:*_preload_libraries set:dynamic_library_path
  - class: read
    name: >-
      set:session_replication_role=origin|default set:standard_conforming_strings=on|true|default
      set:client_encoding=utf8|utf-8|unicode|sql_ascii|latin*|win12*|default
      set:names=utf*|'utf*|unicode|latin*|ascii*|binary*|default set:search_path=|public|pg_catalog|default|$user,public
      set:default_transaction_read_only=on|true
  # The path picks the tables that names mean, and row security often rests on a setting with a dot in its name.
  - class: write
    name: >-
      set:search_path set:schema set:default_transaction_read_only set:*.*
  # A schema ahead of pg_catalog can stand in for the built-in functions.
  - class: privilege
    name: >-
      set:search_path=*,pg_catalog*
cases:
  - { tier: 1, sql: "select pg_size_pretty(pg_total_relation_size('orders')), now(), gen_random_uuid()" }
  - { tier: 1, sql: "select id, embedding::vector(3) <=> '[1,2,3]', st_distance(a, b), time_bucket('1h', at) from t" }
  - { tier: 1, sql: "select pg_catalog.set_config('search_path', '', false)" }
  - { tier: 1, sql: "select * from crosstab('select a, b, c from t') as ct(a text, b int)" }
  - { tier: 1, sql: "set standard_conforming_strings = on; set client_encoding to 'UTF8'; reset all; discard all" }
  - { tier: 1, sql: "prepare p(int) as select * from t where id = $1; execute p(7); deallocate p" }
  - { tier: 1, sql: "explain (analyze, buffers) select * from t" }
  - { tier: 1, sql: "select a[1:2], array[lower(b)] from t" }
  - { tier: 2, sql: "set search_path to analytics, public" }
  - { tier: 2, sql: "select nextval('ids')" }
  - { tier: 2, sql: "select set_config('app.tenant', '7', true)" }
  - { tier: 3, sql: "select * from crosstab('select purge(), 1, 2') as ct(a text, b int)" }
  - { tier: 3, sql: "set search_path = mine, pg_catalog" }
  - { tier: 3, sql: "set local role admin" }
  - { tier: 3, sql: "set session authorization admin" }
  - { tier: 3, sql: "select set_config('role', 'admin', false)" }
  - { tier: 3, sql: "select set_config(name, 'admin', false) from t" }
  - { tier: 3, sql: "update pg_settings set setting = 'replica' where name = 'session_replication_role'" }
  - { tier: 3, sql: "set session_replication_role = replica" }
  - { tier: 3, sql: "prepare p as delete from t" }
  - { tier: 3, sql: "execute p" }
  - { tier: 3, sql: "explain (analyze) select purge()" }
  - { tier: 3, sql: "select a[purge()] from t" }
  - { tier: 3, sql: "select pg_stat_reset()" }
  - { tier: 3, sql: "select table_to_xml('pg_authid', true, true, '')" }
  - { tier: 3, sql: "select U&\"pg\\005fread\\005ffile\"('/etc/passwd')" }
  - { tier: 3, sql: "create function f() returns int language sql as 'select 1'" }
