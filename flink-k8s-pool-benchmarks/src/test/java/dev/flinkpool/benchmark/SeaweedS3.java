package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.nio.file.Path;
import java.util.List;

/** SeaweedFS as checkpoint storage. It runs in the sandbox's network, and ends with it. */
final class SeaweedS3 {
    private static final String HUB = "172.30.0.1";
    private static final String KEY = "benchmark";

    private final Path plugin;

    SeaweedS3(Path flinksPlugin) {
        Sandbox sandbox = Sandbox.shared();
        plugin = sandbox.data().resolve("s3.jar");
        Command.run("install", "-m", "644", flinksPlugin.toString(), plugin.toString());
        var server =
                sandbox.serveInside(
                        List.of(
                                "env",
                                "AWS_ACCESS_KEY_ID=" + KEY,
                                "AWS_SECRET_ACCESS_KEY=" + KEY,
                                "weed",
                                "server",
                                "-s3",
                                "-master.telemetry=false",
                                "-ip=" + HUB,
                                "-ip.bind=" + HUB,
                                "-volume.max=100",
                                "-master.volumeSizeLimitMB=512",
                                "-dir=" + Disk.createSharedFolder(sandbox.data().resolve("s3"))));
        String create =
                "echo s3.bucket.create -name "
                        + KEY
                        + " | timeout 10 weed shell -master="
                        + HUB
                        + ":9333";
        Patience.await("a bucket")
                .failFast(() -> server.isDone() && server.join().orThrow() != null)
                .until(
                        () ->
                                sandbox.startInside(List.of("sh", "-c", create))
                                        .join()
                                        .out()
                                        .contains("created"));
    }

    Submission applyTo(Submission submission) {
        return submission
                .plugin(plugin)
                .set("s3.endpoint", "http://" + HUB + ":8333")
                .set("s3.path.style.access", true)
                .set("s3.access-key", KEY)
                .set("s3.secret-key", KEY)
                .set("containerized.master.env.AWS_EC2_METADATA_DISABLED", true)
                .set("containerized.taskmanager.env.AWS_EC2_METADATA_DISABLED", true)
                .set("execution.checkpointing.dir", "s3://" + KEY + "/" + submission.name());
    }
}
