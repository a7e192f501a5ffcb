-- Views and queries for a dataset from `memreel export --format parquet`. Run DuckDB in the dataset's folder:
--
--   duckdb -init queries.sql -c 'FROM hot_objects LIMIT 10'

CREATE VIEW dataset AS FROM read_json('_dataset.json');
CREATE VIEW shards AS FROM read_json('accesses/*/_shard.json');
CREATE VIEW sites AS FROM 'sites.parquet';
CREATE VIEW objects AS FROM 'objects.parquet';
CREATE VIEW blocks AS FROM 'blocks.parquet';
CREATE VIEW stacks AS SELECT DISTINCT * FROM 'stacks/*.parquet';

-- Without this check, a dataset that lacks a shard would just give smaller counts.
SET VARIABLE missing_shards = (SELECT shards - (SELECT count(*) FROM shards) FROM dataset);
CREATE VIEW accesses AS
FROM 'accesses/*/*.parquet'
WHERE CASE WHEN getvariable('missing_shards') = 0 THEN true
           ELSE error('the dataset lacks ' || getvariable('missing_shards') || ' of its shards; export them too') END;

-- Variables and allocation sites. The row without a name counts what lies in no known object.
CREATE VIEW hot_objects AS
SELECT name, kind, accesses, writes, bytes
FROM (SELECT object_id, count(*) AS accesses, count_if(is_write)::BIGINT AS writes, sum(size)::BIGINT AS bytes
      FROM accesses GROUP BY object_id)
JOIN objects USING (object_id)
ORDER BY accesses DESC, name;

CREATE VIEW hot_fields AS
SELECT field, count(*) AS accesses, count_if(is_write)::BIGINT AS writes
FROM accesses WHERE field IS NOT NULL
GROUP BY field ORDER BY count(*) DESC, field;

CREATE VIEW hot_lines AS
SELECT file, line, function, count(*) AS accesses, count_if(is_write)::BIGINT AS writes
FROM accesses JOIN sites USING (site_id)
GROUP BY file, line, function ORDER BY count(*) DESC, file, line;

-- Cache lines in which accesses of several threads start, at least one of them a write.
CREATE VIEW shared_lines AS
SELECT pid, format('{:#x}', addr // 64 * 64) AS line_addr, count(DISTINCT thread) AS threads,
       count_if(is_write)::BIGINT AS writes, list_sort(list(DISTINCT name)) AS objects
FROM accesses JOIN objects USING (object_id)
GROUP BY pid, line_addr HAVING threads > 1 AND writes > 0 ORDER BY writes DESC, line_addr;

-- Every write to a byte, the last first: FROM writes_to('0x55d0c0a01040') LIMIT 1
CREATE MACRO writes_to(address) AS TABLE
SELECT stream || ':' || tick AS pos, pid, thread, size, value, function, file, line
FROM accesses JOIN sites USING (site_id)
WHERE is_write AND addr <= address::BIGINT AND address::BIGINT < addr + size
ORDER BY stamp DESC, stream DESC, tick DESC;
