package dev.flinkpool.compat;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Type;
import org.jspecify.annotations.Nullable;

/**
 * Resolves what class files use against a class loader, by the JVM's rules. The JVM itself would
 * find a missing member only when the code runs, which may be in the middle of a handover.
 */
final class Linker {
    private final ClassLoader loader;
    private final Map<String, Optional<ClassFacts>> facts = new HashMap<>();
    private final Map<String, List<ClassFacts>> lineages = new HashMap<>();

    Linker(ClassLoader loader) {
        this.loader = loader;
    }

    /** One line for each thing that the class needs and does not find. */
    Set<String> faultsOf(byte[] classFile) {
        ClassReader reader = new ClassReader(classFile);
        Resolution resolution = new Resolution(reader.getClassName());
        reader.accept(new Uses(resolution), ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        resolution.inheritance();
        resolution.overrides();
        return resolution.faults;
    }

    private static boolean isOverridable(String member, int access) {
        return member.contains("(")
                && !member.startsWith("<")
                && !Modifier.isStatic(access)
                && !Modifier.isPrivate(access);
    }

    /** The class, its superclasses, and then their interfaces: the order of resolution. */
    private List<ClassFacts> lineage(String name) {
        List<ClassFacts> lineage = lineages.get(name);
        if (lineage == null) {
            Set<ClassFacts> found = new LinkedHashSet<>();
            collect(name, found);
            lineage = List.copyOf(found);
            lineages.put(name, lineage);
        }
        return lineage;
    }

    private void collect(String name, Set<ClassFacts> found) {
        find(name)
                .filter(found::add)
                .ifPresent(type -> type.parents.forEach(parent -> collect(parent, found)));
    }

    private Optional<ClassFacts> find(String name) {
        return facts.computeIfAbsent(name, this::read);
    }

    private Optional<ClassFacts> read(String name) {
        try {
            if (isJdk(name)) {
                return Optional.of(
                        new ClassFacts(Class.forName(name.replace('/', '.'), false, loader)));
            }
            try (InputStream in = loader.getResourceAsStream(name + ".class")) {
                return in == null
                        ? Optional.empty()
                        : Optional.of(new ClassFacts(new ClassReader(in.readAllBytes())));
            }
        } catch (ClassNotFoundException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The compiler's --release has checked these. */
    private static boolean isJdk(String name) {
        return name.startsWith("java/") || name.startsWith("javax/");
    }

    private static String describe(String owner, String member) {
        int space = member.indexOf(' ');
        Type type = Type.getType(member.substring(space + 1));
        String name = owner.replace('/', '.') + "." + member.substring(0, space);
        if (type.getSort() != Type.METHOD) {
            return simple(type) + " " + name;
        }
        String parameters =
                Stream.of(type.getArgumentTypes()).map(Linker::simple).collect(joining(", "));
        return simple(type.getReturnType()) + " " + name + "(" + parameters + ")";
    }

    private static String simple(Type type) {
        return type.getClassName().substring(type.getClassName().lastIndexOf('.') + 1);
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }

    private final class Resolution implements Uses.Listener {
        final Set<String> faults = new TreeSet<>();
        private final String user;

        Resolution(String user) {
            this.user = user;
        }

        @Override
        public void type(String name) {
            if (!isJdk(name) && find(name).isEmpty()) {
                faults.add(name.replace('/', '.') + " is missing");
            }
        }

        @Override
        public void member(
                String owner,
                String name,
                String descriptor,
                boolean isStatic,
                @Nullable Boolean onInterface) {
            type(owner);
            List<ClassFacts> lineage = isJdk(owner) ? List.of() : lineage(owner);
            if (lineage.isEmpty()) {
                return;
            }
            ClassFacts named = lineage.get(0);
            if (onInterface != null && onInterface != Modifier.isInterface(named.access)) {
                faults.add(owner.replace('/', '.') + " has changed between class and interface");
            }
            if (!Modifier.isPublic(named.access) && !packageOf(owner).equals(packageOf(user))) {
                faults.add(owner.replace('/', '.') + " is not accessible");
            }
            String member = ClassFacts.member(name, descriptor);
            // Constructors are not inherited.
            for (ClassFacts declarer : name.equals("<init>") ? List.of(named) : lineage) {
                Integer access = declarer.members.get(member);
                if (access != null) {
                    if (Modifier.isStatic(access) != isStatic || !canReach(declarer, access)) {
                        faults.add(describe(owner, member) + " is not accessible");
                    }
                    return;
                }
            }
            faults.add(describe(owner, member) + " is missing");
        }

        private boolean canReach(ClassFacts declarer, int access) {
            if (Modifier.isPrivate(access)) {
                return outermost(declarer.name).equals(outermost(user));
            }
            return Modifier.isPublic(access)
                    || packageOf(declarer.name).equals(packageOf(user))
                    || (Modifier.isProtected(access) && lineage(user).contains(declarer));
        }

        private String outermost(String name) {
            return name.split("\\$", 2)[0];
        }

        /** What a changed ancestor asks of the class, or forbids it. */
        void inheritance() {
            List<ClassFacts> lineage = lineage(user);
            ClassFacts self = lineage.get(0);
            for (ClassFacts ancestor : lineage.subList(1, lineage.size())) {
                if (Modifier.isFinal(ancestor.access)) {
                    faults.add(ancestor.name.replace('/', '.') + " is final");
                }
                ancestor.members.forEach(
                        (member, access) -> {
                            if (Modifier.isFinal(access)
                                    && isOverridable(member, access)
                                    && self.members.containsKey(member)) {
                                faults.add(describe(ancestor.name, member) + " is final");
                            }
                            if (Modifier.isAbstract(access)
                                    && !Modifier.isAbstract(self.access)
                                    && !isImplemented(member, lineage)) {
                                faults.add(
                                        describe(ancestor.name, member)
                                                + " is new, and must be implemented");
                            }
                        });
            }
        }

        /**
         * A method whose inherited signature has changed is silently never called. Class files do
         * not record overriding, so in a subclass of a library's class each visible method must
         * override.
         */
        void overrides() {
            List<ClassFacts> ancestors = lineage(user).subList(1, lineage(user).size());
            if (ancestors.stream()
                    .allMatch(
                            type ->
                                    Modifier.isInterface(type.access)
                                            || isJdk(type.name)
                                            || type.name.startsWith("dev/flinkpool/"))) {
                return;
            }
            Map<String, Integer> members = lineage(user).get(0).members;
            members.forEach(
                    (member, access) -> {
                        boolean visible = Modifier.isPublic(access) || Modifier.isProtected(access);
                        if (visible
                                && isOverridable(member, access)
                                && !isBridged(member, members)
                                && ancestors.stream()
                                        .noneMatch(type -> type.members.containsKey(member))) {
                            faults.add(describe(user, member) + " overrides nothing");
                        }
                    });
        }

        /** With generics, the compiler's bridge is what overrides. */
        private boolean isBridged(String method, Map<String, Integer> members) {
            String name = method.substring(0, method.indexOf(' ') + 1);
            Predicate<Map.Entry<String, Integer>> isBridge =
                    m -> (m.getValue() & Opcodes.ACC_BRIDGE) != 0;
            return members.entrySet().stream()
                            .filter(isBridge)
                            .anyMatch(m -> m.getKey().startsWith(name))
                    && members.entrySet().stream()
                            .filter(isBridge)
                            .noneMatch(m -> m.getKey().equals(method));
        }

        private boolean isImplemented(String method, List<ClassFacts> lineage) {
            return lineage.stream()
                    .map(type -> type.members.get(method))
                    .anyMatch(access -> access != null && !Modifier.isAbstract(access));
        }
    }
}
