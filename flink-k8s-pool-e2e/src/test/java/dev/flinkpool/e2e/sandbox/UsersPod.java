package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVar;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.SecurityContextBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/** Gives a cluster the pod in users-pod.yaml, and TLS. It reads what the pods have noted. */
final class UsersPod {
    static final Duration GRACE = Duration.ofSeconds(10);

    /** The JVM inherits the lock. While the script waits it is process 1, and loses SIGTERM. */
    private static final String ENTRY_POINT =
            """
            #!/bin/bash
            if [[ $NOTES ]]; then
              exec 77>"$NOTES/$HOSTNAME.lock"
              flock 77
              echo STARTS >>"$NOTES/$HOSTNAME"
              while [[ -e $NOTES/stall ]]; do sleep 0.2; done
            fi
            exec "$@"
            """;

    private static final String PASSWORD = "sandbox";

    private final Path notes;
    private final String notesInPod;

    UsersPod(String clusterName) {
        notes = Disk.createSharedFolder(Sandbox.shared().data().resolve(clusterName + "-notes"));
        notesInPod = "/data/" + notes.getFileName();
        Disk.write(notes.resolve("entry"), ENTRY_POINT);
        Command.run(
                System.getProperty("java.home") + "/bin/keytool",
                "-genkeypair",
                "-keyalg",
                "RSA",
                "-dname",
                "CN=flink",
                "-storepass",
                PASSWORD,
                "-keystore",
                notes + "/keys.p12");
        Command.run("chmod", "755", notes + "/entry", notes + "/keys.p12");
    }

    Submission in(Submission submission) {
        for (String store : List.of("keystore", "truststore")) {
            submission.set("security.ssl.internal." + store, notesInPod + "/keys.p12");
            submission.set("security.ssl.internal." + store + "-password", PASSWORD);
        }
        return submission
                .set("security.ssl.internal.enabled", true)
                .set("security.ssl.internal.key-password", PASSWORD)
                .set("kubernetes.entry.path", notesInPod + "/entry")
                .taskManagerPod(this::merge);
    }

    private PodBuilder merge(PodBuilder sandboxPod) {
        PodSpec base = sandboxPod.build().getSpec();
        Pod pod =
                new KubernetesSerialization()
                        .unmarshal(getClass().getResourceAsStream("/users-pod.yaml"), Pod.class);
        pod.setMetadata(sandboxPod.buildMetadata());
        PodSpec spec = pod.getSpec();
        spec.setAffinity(base.getAffinity());
        spec.getVolumes().addAll(base.getVolumes());
        for (Container container :
                Stream.concat(spec.getInitContainers().stream(), spec.getContainers().stream())
                        .toList()) {
            container.setImage(Sandbox.shared().image(Submission.FLINK_2, false));
            container.setImagePullPolicy("Never");
            container.getEnv().add(new EnvVar("NOTES", notesInPod, null));
            container.getVolumeMounts().addAll(base.getContainers().get(0).getVolumeMounts());
            container.setSecurityContext(
                    new SecurityContextBuilder()
                            .withReadOnlyRootFilesystem(true)
                            .withAllowPrivilegeEscalation(false)
                            .withNewCapabilities()
                            .withDrop("ALL")
                            .endCapabilities()
                            .build());
        }
        return new PodBuilder(pod);
    }

    /** What has happened in the pod, in order. */
    List<String> events(String pod) {
        return Disk.read(notes.resolve(pod)).lines().toList();
    }

    /** Adds EXITS to the pod's events as soon as its process ends, for which nothing inside can. */
    CompletableFuture<?> noteExit(String pod) {
        Path events = notes.resolve(pod);
        return Command.start(
                List.of(
                        "flock",
                        events + ".lock",
                        "bash",
                        "-c",
                        "echo EXITS >>\"$0\"",
                        events.toString()),
                "");
    }

    /** One of "stall", "deaf" and a pod's name followed by ".sick". */
    void startFault(String name) {
        Disk.write(notes.resolve(name), "");
    }

    void endFault(String name) {
        Disk.delete(notes.resolve(name));
    }
}
