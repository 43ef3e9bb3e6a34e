package dev.flinkpool.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Emits 0, 1, 2 and so on from one source task, and counts them by key in {@link CountingTask}. */
public final class DemoJob {
    public static final int KEYS = 100;
    public static final int DEFAULT_RATE = 50;

    /** {@code main} waits as many seconds as this file holds. */
    public static final String SLOW_MAIN_FILE = "slow-main";

    private DemoJob() {}

    public static void main(String[] args) throws Exception {
        Options options =
                new Options()
                        .addRequiredOption(null, "folder", true, "shared by all TaskManagers")
                        .addOption(null, "rate", true, "records a second")
                        .addOption(null, "ballast-mb", true, "extra keyed state, in MiB")
                        .addOption(null, "value-bytes", true, "of each of its values")
                        .addOption(null, "second-ballast-mb", true, "that of a second operator");
        CommandLine line = new DefaultParser().parse(options, args);
        int rate = number(line, "rate", 1, DEFAULT_RATE);
        int ballastMb = number(line, "ballast-mb", 0, 0);

        String folder = line.getOptionValue("folder");
        Delay.byFile(folder, SLOW_MAIN_FILE);
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DataGeneratorSource<Long> numbers =
                new EndingSource(new TimedNumbers(rate, firstStart(folder)), folder);
        DataStream<Long> counted =
                env.fromSource(numbers, WatermarkStrategy.noWatermarks(), "numbers")
                        .uid("numbers")
                        .setParallelism(1)
                        .setMaxParallelism(1)
                        .keyBy(number -> number % KEYS, Types.LONG)
                        .process(
                                new CountingTask(
                                        folder,
                                        ballastMb,
                                        number(line, "value-bytes", 1, Ballast.USUAL_CHUNK_BYTES)))
                        .uid("count")
                        .name("count");
        int secondMb = number(line, "second-ballast-mb", 0, 0);
        if (secondMb > 0) {
            DataStreamUtils.reinterpretAsKeyedStream(counted, number -> number % KEYS, Types.LONG)
                    .process(new SecondTask(secondMb))
                    .uid("second");
        }
        env.execute("demo");
    }

    /** A job that goes on from a savepoint keeps the clock of its journal. */
    private static long firstStart(String folder) throws IOException {
        Path stamp =
                Files.createDirectories(Path.of(folder, CountingTask.JOURNAL_FOLDER))
                        .resolve("start");
        if (!Files.exists(stamp)) {
            Files.createFile(stamp);
        }
        return Files.getLastModifiedTime(stamp).toMillis();
    }

    private static int number(CommandLine line, String option, int least, int fallback) {
        String text = line.getOptionValue(option, String.valueOf(fallback));
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException(
                    String.format(
                            "--%s is '%s'. Give a whole number, %d or more.", option, text, least));
        }
        return Integer.parseInt(text);
    }
}
