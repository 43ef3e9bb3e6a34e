package dev.flinkpool.benchmark;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * A program that writes auctions and bids by the clock, and reads a job's totals at both isolation
 * levels. It adds lines of {@code <epoch millis> <measure> <value>} to a journal.
 */
public final class KafkaTraffic {
    static final String JOURNAL = "traffic";

    /** Bids are written while this file is there. */
    static final String BIDDING = "bidding";

    static final String UNCOMMITTED = "read_uncommitted";
    static final String COMMITTED = "read_committed";

    private static final int PARTITIONS = 4;
    private static final int KEYS = 100;
    private static final int BIDS_PER_AUCTION = 10;
    private static final long REPORT_MILLIS = 200;
    private static final Duration LINGER = Duration.ofMillis(20);

    private final Path folder;
    private final String name;
    private final PrintStream journal;

    private KafkaTraffic(Path folder) throws IOException {
        this.folder = folder;
        this.name = folder.getFileName().toString();
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", KafkaBroker.ADDRESS))) {
            admin.createTopics(
                            Stream.of("auctions", "bids", "totals", "windows")
                                    .map(
                                            topic ->
                                                    new NewTopic(
                                                            name + "-" + topic,
                                                            PARTITIONS,
                                                            (short) 1))
                                    .toList())
                    .all()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        }
        this.journal = new PrintStream(Files.newOutputStream(folder.resolve(JOURNAL)), true);
    }

    /** Takes the cluster's folder and the bids a second. It ends when its journal is deleted. */
    public static void main(String[] args) {
        Program.runAndExit(
                () -> {
                    KafkaTraffic traffic = new KafkaTraffic(Path.of(args[0]));
                    CompletableFuture.anyOf(
                                    inThread(() -> traffic.write(Integer.parseInt(args[1]))),
                                    inThread(() -> traffic.read(UNCOMMITTED)),
                                    inThread(() -> traffic.read(COMMITTED)))
                            .join();
                });
    }

    private static CompletableFuture<?> inThread(Runnable work) {
        return CompletableFuture.runAsync(work, task -> new Thread(task).start());
    }

    private void write(int rate) {
        Map<String, Object> settings =
                Map.of(
                        "bootstrap.servers",
                        KafkaBroker.ADDRESS,
                        "linger.ms",
                        (int) LINGER.toMillis());
        SplittableRandom random = new SplittableRandom(1);
        try (var producer =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            long bid = 0;
            for (long start = System.currentTimeMillis();
                    Files.exists(folder.resolve(JOURNAL));
                    LockSupport.parkNanos(LINGER.toNanos())) {
                long now = System.currentTimeMillis();
                if (!Files.exists(folder.resolve(BIDDING))) {
                    start = now - bid * 1000 / rate;
                    note("sent", bid);
                    continue;
                }
                for (; bid < (now - start) * rate / 1000; bid++) {
                    long newest = bid / BIDS_PER_AUCTION;
                    if (bid % BIDS_PER_AUCTION == 0) {
                        producer.send(
                                row(
                                        "auctions",
                                        newest,
                                        "{\"id\":"
                                                + newest
                                                + ",\"category\":"
                                                + newest % KEYS
                                                + ",\"millis\":"
                                                + now
                                                + "}"));
                    }
                    // The recent auction of each category in turn.
                    long auction = Math.max(0, newest - Math.floorMod(newest - bid, KEYS));
                    producer.send(
                            row(
                                    "bids",
                                    bid,
                                    "{\"id\":"
                                            + bid
                                            + ",\"auction\":"
                                            + auction
                                            + ",\"bidder\":"
                                            + random.nextInt(1000)
                                            + ",\"price\":"
                                            + random.nextInt(10_000)
                                            + ",\"url\":\"https://example.com/item?channel="
                                            + random.nextInt(500)
                                            + "\",\"millis\":"
                                            + now
                                            + "}"));
                }
            }
        }
    }

    private ProducerRecord<String, String> row(String topic, long serial, String json) {
        return new ProducerRecord<>(name + "-" + topic, (int) (serial % PARTITIONS), null, json);
    }

    private void read(String isolation) {
        Map<String, Object> settings =
                Map.of(
                        "bootstrap.servers",
                        KafkaBroker.ADDRESS,
                        "isolation.level",
                        isolation,
                        "auto.offset.reset",
                        "earliest");
        KeyProgress keys = new KeyProgress();
        try (var consumer =
                new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(
                    IntStream.range(0, PARTITIONS)
                            .mapToObj(partition -> new TopicPartition(name + "-totals", partition))
                            .toList());
            for (long reported = 0; ; ) {
                var rows = consumer.poll(LINGER);
                long now = System.currentTimeMillis();
                for (ConsumerRecord<String, String> row : rows) {
                    long[] fields =
                            Stream.of(row.value().split(",")).mapToLong(Long::parseLong).toArray();
                    keys.see(fields[0], fields[1], fields[2], now)
                            .ifPresent(waited -> note(isolation + ".pause", waited));
                }
                if (now > reported + REPORT_MILLIS) {
                    reported = now;
                    note(isolation + ".lag", keys.lag(now));
                    note(isolation + ".bids", keys.bids());
                    note(isolation + ".irregular", keys.irregular());
                }
            }
        }
    }

    private void note(String measure, long value) {
        journal.print(System.currentTimeMillis() + " " + measure + " " + value + "\n");
    }
}
