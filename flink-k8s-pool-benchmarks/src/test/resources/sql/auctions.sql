EXECUTE STATEMENT SET BEGIN
INSERT INTO totals
  SELECT a.category, COUNT(*), MAX(b.millis), SUM(b.price)
  FROM bids b JOIN auctions a ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND
  GROUP BY a.category;
INSERT INTO windows
  SELECT bidder, COUNT(*), window_end FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '5' SECOND))
  GROUP BY bidder, window_start, window_end;
END
