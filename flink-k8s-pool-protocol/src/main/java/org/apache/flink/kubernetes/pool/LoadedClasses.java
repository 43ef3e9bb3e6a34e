package org.apache.flink.kubernetes.pool;

import java.io.ObjectStreamClass;
import java.lang.management.ManagementFactory;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.NullMarked;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets a new JVM load ahead what the one that it replaces has needed. */
@NullMarked
public final class LoadedClasses {
    private static final Logger LOG = LoggerFactory.getLogger(LoadedClasses.class);

    /** In a line of the JVM's class hierarchy. A generated class has two slashes, and no file. */
    private static final Pattern CLASS_NAME =
            Pattern.compile("--([\\w.$]+)/(?:null|0x\\w+)(?: \\(intf\\))?$", Pattern.MULTILINE);

    /** Their names are far below the size of an RPC message. */
    private static final int MOST_CLASSES = 30_000;

    /** No connector, and no state back end that needs a native library first. */
    private static final Pattern RUNTIME =
            Pattern.compile(
                    "org\\.apache\\.flink\\.(runtime|core|api\\.(common|java)|streaming\\.(api|runtime)|table\\.(runtime|data|types))\\.");

    private LoadedClasses() {}

    public static String[] ofThisJvm() throws JMException {
        Object hierarchy =
                ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "vmClassHierarchy",
                                new Object[] {new String[0]},
                                new String[] {String[].class.getName()});
        return CLASS_NAME
                .matcher((String) hierarchy)
                .results()
                .map(line -> line.group(1))
                .distinct()
                .limit(MOST_CLASSES)
                .toArray(String[]::new);
    }

    /** Loads and verifies each class that the loader has, and initialises only Flink's runtime. */
    public static int load(String[] classes, ClassLoader loader) {
        int loaded = 0;
        for (String name : classes) {
            try {
                Class<?> type = Class.forName(name, false, loader);
                // Reflection is the one way to have a class verified without running it.
                var unused = type.getDeclaredConstructors();
                loaded++;
                if (type.getClassLoader() == LoadedClasses.class.getClassLoader()
                        && RUNTIME.matcher(name).lookingAt()) {
                    initialise(type);
                }
            } catch (ClassNotFoundException | LinkageError e) {
                LOG.trace("{} is of a plug-in or another job, or was generated.", name, e);
            }
        }
        return loaded;
    }

    /**
     * A deployment is mostly deserialisation, which is slow for a class that it has not yet met.
     */
    private static void initialise(Class<?> type) throws ClassNotFoundException {
        try {
            var unused = ObjectStreamClass.lookup(Class.forName(type.getName()));
        } catch (LinkageError e) {
            LOG.info("{} cannot be initialised in this image: {}", type.getName(), e.toString());
        }
    }
}
