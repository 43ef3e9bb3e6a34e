package dev.flinkpool.compat;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** Resolves every class and member that this jar uses against the Flink that it is running in. */
public final class LinkCheck {
    private static final int MOST_LISTED = 10;
    private static final String FOR_FLINK_1 = "dev/flinkpool/flink/Flink1ResourceManager";
    private static final String FOR_FLINK_2 = "dev/flinkpool/flink/Flink2ResourceManager";

    private static final String INTERNALS = "dev/flinkpool/internals/";
    private static final Map<String, Set<String>> FOUND = new ConcurrentHashMap<>();

    private LinkCheck() {}

    /** What this Flink lacks that the driver could fail for later. Empty if it fits. */
    public static Optional<String> misfit() {
        Set<String> faults;
        try {
            faults = faultsOfTheDriver();
        } catch (LinkageError e) {
            // The check itself runs on the ASM that Flink bundles.
            faults = Set.of(e.toString());
        }
        if (faults.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(
                "flink-k8s-pool does not work with Flink "
                        + EnvironmentInformation.getVersion()
                        + ". Use Flink 1.20 to 2.3."
                        + faults.stream()
                                .limit(MOST_LISTED)
                                .map(fault -> "\n  " + fault)
                                .collect(joining())
                        + (faults.size() > MOST_LISTED
                                ? "\n  and " + (faults.size() - MOST_LISTED) + " more"
                                : ""));
    }

    /** What is missing for the classes that the driver can run without. */
    public static Set<String> faultsOfInternals() {
        return FOUND.computeIfAbsent(INTERNALS, key -> faults(name -> name.startsWith(INTERNALS)));
    }

    /** Does the work now, for a JobManager that is to take the lead while its jobs stand still. */
    public static void runAhead() {
        faultsOfInternals();
    }

    private static Set<String> faultsOfTheDriver() {
        return FOUND.computeIfAbsent("", key -> faults(name -> !name.startsWith(INTERNALS)));
    }

    static Set<String> faults(Predicate<String> included) {
        Linker linker = new Linker(LinkCheck.class.getClassLoader());
        Set<String> faults = new TreeSet<>();
        ownClasses()
                .forEach(
                        (name, classFile) -> {
                            if (included.test(name)) {
                                faults.addAll(linker.faultsOf(classFile));
                            }
                        });
        return faults;
    }

    /** Class files by name, without the ResourceManager for the other major version. */
    static Map<String, byte[]> ownClasses() {
        return classesBeside(LinkCheck.class);
    }

    static Map<String, byte[]> classesBeside(Class<?> member) {
        boolean isFlink1 = EnvironmentInformation.getVersion().startsWith("1.");
        String unused = isFlink1 ? FOR_FLINK_2 : FOR_FLINK_1;
        try {
            Path source =
                    Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI());
            Map<String, byte[]> classes =
                    Files.isDirectory(source) ? inFolder(source) : inJar(source);
            classes.keySet().removeIf(name -> name.startsWith(unused));
            return classes;
        } catch (IOException | URISyntaxException e) {
            throw new IllegalStateException("flink-k8s-pool cannot read its own jar.", e);
        }
    }

    private static Map<String, byte[]> inJar(Path jar) throws IOException {
        Map<String, byte[]> classes = new TreeMap<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (isOurs(entry.getName())) {
                    try (InputStream in = zip.getInputStream(entry)) {
                        classes.put(entry.getName().replace(".class", ""), in.readAllBytes());
                    }
                }
            }
        }
        return classes;
    }

    private static Map<String, byte[]> inFolder(Path folder) throws IOException {
        Map<String, byte[]> classes = new TreeMap<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.collect(toList())) {
                String name = folder.relativize(file).toString().replace(File.separatorChar, '/');
                if (isOurs(name)) {
                    classes.put(name.replace(".class", ""), Files.readAllBytes(file));
                }
            }
        }
        return classes;
    }

    /** Someone may have merged this jar with others. */
    private static boolean isOurs(String file) {
        return file.endsWith(".class")
                && (file.startsWith("dev/flinkpool/")
                        || file.startsWith(
                                "org/apache/flink/kubernetes/entrypoint/KubernetesResourceManagerFactory"));
    }
}
