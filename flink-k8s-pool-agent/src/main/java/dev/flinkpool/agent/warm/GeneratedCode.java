package dev.flinkpool.agent.warm;

import static dev.flinkpool.agent.warm.TaskExecutorAccess.field;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The classes that Flink SQL has compiled in this JVM. Flink forgets one five minutes after its
 * task has opened, so a restart would compile it again, and lose what the JIT has made of it.
 */
final class GeneratedCode {
    private static final Logger LOG = LoggerFactory.getLogger(GeneratedCode.class);
    private static final String COMPILER = "org.apache.flink.table.runtime.generated.CompileUtils";

    /** Well within Flink's default limit on a message. */
    static final int PAGE_CHARACTERS = 1 << 20;

    private final Map<?, ?> classes;
    private final Field loaderId;
    private final Field source;
    private final Method compile;
    private final Map<JobID, Integer> loaderIds = new ConcurrentHashMap<>();

    private GeneratedCode(Class<?> compiler) throws ReflectiveOperationException {
        // By name, since the package of Flink's Guava changes with each release.
        Field cache = field(compiler, "COMPILED_CLASS_CACHE");
        Class<?> key = Class.forName(COMPILER + "$ClassKey");
        classes = (Map<?, ?>) cache.getType().getMethod("asMap").invoke(cache.get(null));
        loaderId = field(key, "classLoaderId");
        source = field(key, "code");
        compile = compiler.getMethod("compile", ClassLoader.class, String.class, String.class);
    }

    static Optional<GeneratedCode> ofThisJvm() {
        try {
            return Optional.of(new GeneratedCode(Class.forName(COMPILER)));
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.info(
                    "Flink SQL is not in lib/, or not as expected, so a move compiles a job's SQL again: {}",
                    e.toString());
            return Optional.empty();
        }
    }

    /**
     * Call at least once a minute. A class pins its job's loader, so those of a job that has left
     * go at once.
     *
     * @param jobs all that this TaskManager knows, with the loaders of those that run
     */
    void keepAlive(Map<JobID, Optional<ClassLoader>> jobs) throws IllegalAccessException {
        jobs.forEach(
                (job, loader) -> loader.ifPresent(known -> loaderIds.put(job, known.hashCode())));
        Set<Integer> followed = Set.copyOf(loaderIds.values());
        loaderIds.keySet().retainAll(jobs.keySet());
        for (Object key : List.copyOf(classes.keySet())) {
            if (loaderIds.containsValue(loaderId.getInt(key))) {
                var unused = classes.get(key);
            } else if (followed.contains(loaderId.getInt(key))) {
                classes.remove(key);
            }
        }
    }

    /** Names by source. */
    Map<String, String> page(ClassLoader loader, int skip) throws IllegalAccessException {
        Map<String, String> all = new TreeMap<>();
        for (Map.Entry<?, ?> entry : classes.entrySet()) {
            if (loaderId.getInt(entry.getKey()) == loader.hashCode()) {
                all.put(
                        (String) source.get(entry.getKey()),
                        ((Class<?>) entry.getValue()).getName());
            }
        }
        Map<String, String> page = new HashMap<>();
        long characters = 0;
        for (Iterator<Map.Entry<String, String>> rest =
                        all.entrySet().stream().skip(skip).iterator();
                rest.hasNext() && characters < PAGE_CHARACTERS; ) {
            Map.Entry<String, String> next = rest.next();
            page.put(next.getKey(), next.getValue());
            characters += next.getKey().length();
        }
        return page;
    }

    /**
     * Makes no instance, and initialises no class.
     *
     * @param loader the very one that the job's tasks will get
     */
    void compile(JobID job, ClassLoader loader, Map<String, String> namesBySource)
            throws ReflectiveOperationException {
        loaderIds.put(job, loader.hashCode());
        for (Map.Entry<String, String> one : namesBySource.entrySet()) {
            // Reflection has it verified.
            var unused =
                    ((Class<?>) compile.invoke(null, loader, one.getValue(), one.getKey()))
                            .getDeclaredConstructors();
        }
    }
}
