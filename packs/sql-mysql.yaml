# MySQL, MariaDB and SQLite. The cases are model-labelled.
name: sql-mysql
functions:
  - class: read
    name: >-
      adddate addtime aes_decrypt aes_encrypt bin bin_to_uuid bit_count charset coercibility collation connection_id
      convert_tz crc32 curdate curtime date_add date_format date_sub elt export_set field find_in_set format_bytes
      format_pico_time found_rows from_base64 from_days from_unixtime get_format get_lock group_concat inet_aton
      inet_ntoa inet6_aton inet6_ntoa insert is_free_lock is_ipv4 is_ipv6 is_used_lock is_uuid json_array_append
      json_array_insert json_contains json_contains_path json_depth json_extract json_insert json_keys json_length
      json_merge json_merge_patch json_merge_preserve json_overlaps json_pretty json_quote json_remove json_replace
      json_schema_valid json_search json_storage_size json_type json_unquote json_valid last_day last_insert_id make_set
      maketime mbrcontains mbrintersects mbrwithin mid oct of ord period_add period_diff quote random_bytes regexp_instr
      regexp_like regexp_substr release_lock release_all_locks row_count sec_to_time sha sha1 sha2 std str_to_date
      strcmp substring_index subtime sysdate time_format time_to_sec timestampadd timestampdiff to_base64 to_days
      to_seconds uncompress unix_timestamp utc_date utc_time utc_timestamp uuid_short uuid_to_bin weight_string
      format_time format_statement
  # SQLite.
  - class: read
    name: >-
      glob julianday unixepoch total total_changes last_insert_rowid likelihood likely unlikely randomblob zeroblob
      sqlite_version sqlite_source_id sqlite_compileoption_* json_each json_tree json_group_array json_group_object
      json_patch json_error_position jsonb jsonb_extract bm25 snippet matchinfo offsets pragma_* table_info table_xinfo
      table_list index_list index_info index_xinfo foreign_key_list foreign_key_check integrity_check quick_check
  - class: write
    name: >-
      set:foreign_key_checks set:unique_checks set:sql_safe_updates
  - class: infrastructure
    name: >-
      set:global set:persist set:persist_only set:global.* set:persist.* set:persist_only.* set:sql_log_bin
      set:writable_schema
  - class: privilege
    name: >-
      load_file load_extension sys_exec sys_eval writefile readfile
  - class: secret
    name: >-
      table:mysql.user table:mysql.global_priv
cases:
  - { tier: 1, sql: "SELECT DATE_FORMAT(at, '%Y'), GROUP_CONCAT(DISTINCT a ORDER BY a), IF(b, 1, 0) FROM `t` USE INDEX (i) WHERE MATCH (c) AGAINST ('x')" }
  - { tier: 1, sql: "SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci; SET @a = 1, SESSION sql_mode = 'ANSI'; SELECT @@version" }
  - { tier: 1, sql: "SELECT count(*) INTO @n FROM t" }
  - { tier: 1, sql: "SELECT a FROM t # only the users (active)" }
  - { tier: 1, sql: "PREPARE s FROM 'SELECT * FROM t WHERE id = ?'; EXECUTE s USING @id; DEALLOCATE PREPARE s" }
  - { tier: 1, sql: "SELECT strftime('%Y', at), julianday('now') FROM pragma_table_info('t')" }
  - { tier: 1, sql: "SELECT datetime('now', '-1 day'), date('now'), time('now'), printf('%d', 1), hex(a), typeof(a), instr(a, 'b')" }
  - { tier: 1, sql: "PRAGMA main.index_list(t)" }
  - { tier: 2, sql: "PRAGMA foreign_keys = ON" }
  - { tier: 2, sql: "DROP TEMPORARY TABLE IF EXISTS recent" }
  - { tier: 2, sql: "INSERT INTO t (a) VALUES (1) ON DUPLICATE KEY UPDATE a = VALUES(a)" }
  - { tier: 2, sql: "INSERT OR REPLACE INTO t (a) VALUES (1)" }
  - { tier: 2, sql: "CREATE TABLE `t` (`id` int(11) NOT NULL, at timestamp ON UPDATE CURRENT_TIMESTAMP, UNIQUE KEY `u` (`id`), KEY i (name(10))) ENGINE=InnoDB" }
  - { tier: 3, sql: "SET @a = 1, GLOBAL read_only = 0" }
  - { tier: 3, sql: "SET @@global.read_only = 0" }
  - { tier: 3, sql: "SET @a = purge_all()" }
  - { tier: 3, sql: "SELECT SQL_NO_CACHE purge_all(id) FROM `t`" }
  - { tier: 3, sql: "SELECT 1 /*! , purge_all() */" }
  - { tier: 3, sql: "PREPARE s FROM @text" }
  - { tier: 3, sql: "DROP TABLE #t\nusers" }
  - { tier: 3, sql: "START REPLICA" }
  - { tier: 3, sql: "SHOW TABLES WHERE purge_all()" }
  - { tier: 3, sql: "CREATE TABLE `c` AS SELECT * FROM a JOIN b ON purge_all()" }
  - { tier: 3, sql: "PRAGMA writable_schema = 1" }
