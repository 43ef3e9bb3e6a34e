package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.Command;
import java.nio.file.Path;
import java.util.List;

/** A storage class with a stock of volumes, since the sandbox has no provisioner. */
public final class Disks {
    private final Sandbox sandbox = Sandbox.shared();
    private final String storageClass;
    private int made;

    public Disks(String storageClass) {
        this.storageClass = storageClass;
        sandbox.kubectl("delete", "pv", "-l", "class=" + storageClass);
        sandbox.apply(
                "default",
                """
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: %s}
                provisioner: kubernetes.io/no-provisioner
                volumeBindingMode: WaitForFirstConsumer
                """
                        .formatted(storageClass));
    }

    /** Adds empty volumes that only root may write to, and that these nodes can mount. */
    public Disks add(int count, List<String> nodes) {
        for (int i = 0; i < count; i++) {
            String name = storageClass + "-" + made++;
            Path folder = sandbox.data().resolve("disks").resolve(name);
            Command.run("install", "-d", "-m", "755", folder.toString());
            sandbox.apply(
                    "default",
                    """
                    apiVersion: v1
                    kind: PersistentVolume
                    metadata: {name: %1$s, labels: {class: %2$s}}
                    spec:
                      storageClassName: %2$s
                      capacity: {storage: 10Gi}
                      accessModes: [ReadWriteOnce]
                      local: {path: "%3$s"}
                      nodeAffinity:
                        required:
                          nodeSelectorTerms:
                            - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: %4$s}]
                    """
                            .formatted(name, storageClass, folder, nodes));
        }
        return this;
    }

    /** RocksDB with this much state, on a StatefulSet whose claims come from here. */
    public Submission useIn(Submission submission, int stateMegabytes) {
        return withRocksDb(submission, stateMegabytes)
                .workload("statefulset")
                .set("kubernetes.pool.volume.size", "5Gi")
                .set("kubernetes.pool.volume.storage-class", storageClass);
    }

    public static Submission withRocksDb(Submission submission, int stateMegabytes) {
        return submission
                .set("state.backend.type", "rocksdb")
                .set("execution.checkpointing.incremental", true)
                .jobArguments("--ballast-mb", String.valueOf(stateMegabytes));
    }
}
