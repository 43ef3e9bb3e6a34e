package dev.flinkpool.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * A batch job of two stages with a blocking shuffle between them. Each run of a stage adds its
 * pod's name to {@code <folder>/<stage>.started}, and lasts until {@code <stage>.done} is there.
 */
public final class StagedJob {
    private StagedJob() {}

    /** Takes {@code --folder <folder>}, as {@link DemoJob} does. */
    public static void main(String[] args) throws Exception {
        String folder = args[1];
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.setRuntimeMode(RuntimeExecutionMode.BATCH).setParallelism(1);
        env.fromData(1L)
                .map(number -> runStage(folder, "first", number), Types.LONG)
                .keyBy(number -> number, Types.LONG)
                .map(number -> runStage(folder, "second", number), Types.LONG)
                .sinkTo(new DiscardingSink<>());
        env.execute("staged");
    }

    private static Long runStage(String folder, String stage, Long number)
            throws IOException, InterruptedException {
        Files.writeString(
                Path.of(folder, stage + ".started"),
                System.getenv("HOSTNAME") + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND);
        while (!Files.exists(Path.of(folder, stage + ".done"))) {
            Thread.sleep(100);
        }
        return number;
    }
}
