CREATE TABLE auctions (
  id BIGINT, category BIGINT, millis BIGINT,
  ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = '{name}-auctions', 'properties.bootstrap.servers' = '{broker}',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'json'
)

CREATE TABLE bids (
  id BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, url STRING, millis BIGINT,
  ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = '{name}-bids', 'properties.bootstrap.servers' = '{broker}',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'json'
)

-- Each bid raises one key's count by one.
CREATE TABLE totals (k BIGINT, bids BIGINT, latest BIGINT, extra BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH (
  'connector' = 'upsert-kafka', 'topic' = '{name}-totals', 'properties.bootstrap.servers' = '{broker}',
  'key.format' = 'csv', 'value.format' = 'csv',
  'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '{name}-totals',
  'properties.transaction.timeout.ms' = '600000'
)

CREATE TABLE windows (k BIGINT, bids BIGINT, ends TIMESTAMP(3)) WITH (
  'connector' = 'kafka', 'topic' = '{name}-windows', 'properties.bootstrap.servers' = '{broker}', 'format' = 'json',
  'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '{name}-windows',
  'properties.transaction.timeout.ms' = '600000'
)
