EXECUTE STATEMENT SET BEGIN
INSERT INTO totals
  SELECT MOD(id, 100), COUNT(*), MAX(millis), COUNT(DISTINCT REGEXP_EXTRACT(url, 'channel=([0-9]+)', 1))
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY PROCTIME()) AS seen FROM bids)
  WHERE seen = 1 GROUP BY MOD(id, 100);
INSERT INTO windows
  SELECT bidder, total, window_end FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS place FROM (
      SELECT bidder, COUNT(*) AS total, window_start, window_end
      FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
      GROUP BY bidder, window_start, window_end))
  WHERE place <= 10;
END
