package dev.flinkpool.config;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.configuration.MemorySize;

/** The {@code volume.} options, when TaskManagers have a claim each. */
@AutoValue
public abstract class VolumeSettings {
    private static final long SMALLEST_SIZE = 1 << 20;

    /** As a Kubernetes quantity. */
    public abstract String size();

    /** Empty for the cluster's default class. */
    public abstract Optional<String> storageClass();

    public abstract Duration timeout();

    static Optional<VolumeSettings> read(OptionReader reader) {
        WorkloadKind kind = reader.get(Options.WORKLOAD).orElse(WorkloadKind.STATEFULSET);
        for (Option<?> option :
                List.of(
                        Options.VOLUME_SIZE,
                        Options.VOLUME_STORAGE_CLASS,
                        Options.VOLUME_TIMEOUT)) {
            String value = reader.values().get(option.name());
            if (value == null) {
                continue;
            }
            String lead = option.key() + " is '" + value + "', but ";
            if (kind != WorkloadKind.STATEFULSET) {
                reader.fault(
                        lead
                                + Options.WORKLOAD.key()
                                + " is '"
                                + kind.name().toLowerCase(Locale.ROOT)
                                + "'. Only a StatefulSet's pods keep a volume: choose 'statefulset', or remove the key.");
            } else if (!reader.keys().contains(Options.VOLUME_SIZE.name())) {
                reader.fault(
                        lead
                                + "there are no volumes. Set "
                                + Options.VOLUME_SIZE.key()
                                + ", or remove the key.");
            }
        }
        Optional<String> storageClass = reader.get(Options.VOLUME_STORAGE_CLASS);
        Duration timeout = reader.get(Options.VOLUME_TIMEOUT).orElseThrow();
        return reader.get(Options.VOLUME_SIZE)
                .map(size -> new AutoValue_VolumeSettings(size, storageClass, timeout));
    }

    /** Takes Kubernetes' spelling and Flink's. In Flink's, "500m" is mebibytes, not half a byte. */
    static String quantity(String text) {
        if (text.matches("[1-9][0-9]{0,8}(\\.[0-9]{1,3})?[MGTP]i?")) {
            return text;
        }
        try {
            MemorySize size = MemorySize.parse(text);
            if (size.getBytes() >= SMALLEST_SIZE) {
                return size.getMebiBytes() + "Mi";
            }
        } catch (IllegalArgumentException e) {
            throw new BadValueException("Give a size with its unit, such as '20Gi' or '20 gb'.");
        }
        throw new BadValueException(
                "That is less than 1Mi. Give a size with its unit, such as '20Gi'.");
    }
}
