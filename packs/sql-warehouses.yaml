# BigQuery, Snowflake, Trino and Spark, and what the catalogs of DuckDB and ClickHouse leave out. The cases are model-labelled.
name: sql-warehouses
functions:
  # BigQuery.
  - class: read
    name: >-
      approx_count_distinct approx_quantiles approx_top_count approx_top_sum array_concat_agg array_first array_last
      array_reverse byte_length code_points_to_string contains_substr current_datetime date_diff date_from_unix_date
      datetime_add datetime_diff datetime_sub datetime_trunc edit_distance error euclidean_distance farm_fingerprint
      format_date format_datetime format_timestamp generate_array generate_date_array generate_timestamp_array
      generate_uuid ieee_divide is_inf is_nan int64 float64 json_extract_array json_extract_scalar
      json_extract_string_array json_query_array json_value_array lax_bool lax_float64 lax_int64 lax_string logical_and
      logical_or normalize_and_casefold ordinal parse_date parse_datetime parse_json parse_numeric parse_time
      parse_timestamp range_bucket regexp_contains regexp_extract regexp_extract_all safe_add safe_cast
      safe_convert_bytes_to_string safe_divide safe_multiply safe_negate safe_offset safe_ordinal safe_subtract time_add
      time_diff time_sub time_trunc timestamp_add timestamp_bucket timestamp_diff timestamp_micros timestamp_millis
      timestamp_seconds timestamp_sub timestamp_trunc to_code_points to_json_string unix_date unix_micros unix_millis
      unix_seconds search vector_search gap_fill hll_count.* net.host net.reg_domain net.public_suffix net.ip_*
      net.safe_ip_from_string ml.predict ml.evaluate ml.forecast ml.distance
  # Snowflake.
  - class: read
    name: >-
      approx_percentile approx_top_k array_compact array_construct array_construct_compact array_contains array_distinct
      array_except array_flatten array_generate_range array_intersection array_size array_slice array_union_agg
      array_unique_agg arrayagg arrays_overlap as_varchar as_number base64_decode_string base64_encode booland_agg
      boolor_agg check_json conditional_change_event conditional_true_event convert_timezone count_if current_account
      current_account_name current_client current_organization_name current_region current_session current_version
      current_warehouse date_from_parts dayofweekiso div0 div0null equal_null generator get get_ddl get_ignore_case
      get_path hash_agg haversine hex_encode hll identifier iff is_array is_null_value is_object jarowinkler_similarity
      last_query_id max_by min_by nullifzero object_agg object_construct object_construct_keep_null object_delete
      object_insert object_keys object_pick parse_ip parse_url parse_xml previous_day regexp_substr_all result_scan seq4
      seq8 split_to_table strtok strtok_split_to_table strtok_to_array time_from_parts time_slice timeadd
      timestamp_from_parts to_array to_binary to_boolean to_decimal to_double to_geography to_numeric to_object to_time
      to_timestamp_ltz to_timestamp_ntz to_varchar to_variant try_parse_json try_to_* uniform uuid_string weekiso xmlget
      array_insert array_remove_at arrays_zip base64_decode_binary bitand_agg bitor_agg bitxor_agg bitmap_* booland
      boolnot boolor boolxor check_xml current_available_roles current_secondary_roles current_statement
      current_transaction greatest_ignore_nulls least_ignore_nulls hex_decode_* map_cat map_contains_key map_size
      md5_hex md5_binary md5_number_* sha1_hex sha2_hex minhash randstr rlike seq1 seq2 skew strip_null_value
      timestamp_*_from_parts to_geometry try_base64_* try_hex_* variance_pop variance_samp vector_inner_product
      vector_l2_distance yearofweek yearofweekiso zeroifnull vector_cosine_similarity system$typeof
      system$clustering_information system$clustering_depth system$stream_has_data information_schema.*_history*
      *.information_schema.*_history*
  # Trino and Spark.
  - class: read
    name: >-
      approx_distinct array_join array_max array_min array_union at_timezone collect_list collect_set date_parse
      day_of_week element_at explode explode_outer format_number from_iso8601_date from_iso8601_timestamp from_json
      from_utc_timestamp get_json_object json_format json_parse map_agg named_struct percentile percentile_approx
      posexplode sequence size sort_array to_iso8601 to_unixtime to_utc_timestamp try url_extract_* json_array_contains
      regexp_split zip_with
  # DuckDB's and ClickHouse's tables of values.
  - class: read
    name: >-
      duckdb_columns duckdb_constraints duckdb_databases duckdb_extensions duckdb_functions duckdb_indexes duckdb_memory
      duckdb_schemas duckdb_settings duckdb_tables duckdb_types duckdb_views parquet_* read_csv read_csv_auto read_json*
      read_ndjson* read_parquet read_xlsx read_text read_blob sniff_csv delta_scan iceberg_scan sqlite_scan
      postgres_scan query_table stats list_value numbers numbers_mt zeros generaterandom merge view cluster
      clusterallreplicas dictionary file s3 s3cluster url mergetree replacingmergetree summingmergetree
      aggregatingmergetree codec
  - class: secret
    name: >-
      getenv
  - class: privilege
    name: >-
      executable system$abort_* system$cancel_*
  - class: send
    name: >-
      call:system$send_email
cases:
  - { tier: 1, sql: "SELECT SAFE_DIVIDE(a, b), SAFE.PARSE_DATE('%F', d), xs[SAFE_OFFSET(0)], * EXCEPT (c) FROM `p.d.t`, UNNEST(ys) y QUALIFY ROW_NUMBER() OVER (ORDER BY a) = 1" }
  - { tier: 1, sql: "DECLARE since DATE DEFAULT DATE_SUB(CURRENT_DATE(), INTERVAL 7 DAY); SELECT \"\"\"it's\"\"\" FROM t" }
  - { tier: 1, sql: "USE WAREHOUSE small; SELECT IFF(v:a::number(10, 2) > 0, 1, 0), f.value FROM t, LATERAL FLATTEN(input => v) f" }
  - { tier: 1, sql: "SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))" }
  - { tier: 1, sql: "FROM read_parquet('a/*.parquet') SELECT * EXCLUDE (a)" }
  - { tier: 1, sql: "SELECT countIf(ok), arrayMap(x -> x + 1, [1, 2]) FROM numbers(10) SETTINGS max_threads = 1 FORMAT JSON" }
  - { tier: 2, sql: "CREATE OR REPLACE TEMP TABLE recent AS SELECT 1" }
  - { tier: 3, sql: "SELECT `p.d.remote_purge`(id) FROM t" }
  - { tier: 3, sql: "USE ROLE ACCOUNTADMIN" }
  - { tier: 3, sql: "SELECT SYSTEM$CANCEL_ALL_QUERIES(7)" }
  - { tier: 3, sql: "EXECUTE IMMEDIATE $$ DELETE FROM t $$" }
  - { tier: 3, sql: "SELECT 1 // it's\n; DELETE FROM t; // '" }
  - { tier: 3, sql: "ALTER TABLE t DELETE WHERE 1" }
  - { tier: 3, sql: "INSERT INTO FUNCTION url('https://example.com/a', CSV) SELECT * FROM t" }
  - { tier: 3, sql: "EXPORT DATA OPTIONS (uri = 'gs://b/*') AS SELECT * FROM t" }
