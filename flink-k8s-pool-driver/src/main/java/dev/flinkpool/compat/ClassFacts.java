package dev.flinkpool.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.FieldVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.MethodVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Type;
import org.jspecify.annotations.Nullable;

/** What a class declares, learnt without loading it. */
final class ClassFacts {
    final String name;
    final int access;

    /** The superclass, if there is one, then the interfaces. */
    final List<String> parents = new ArrayList<>();

    /** Access flags by {@link #member}. */
    final Map<String, Integer> members = new HashMap<>();

    ClassFacts(ClassReader reader) {
        name = reader.getClassName();
        access = reader.getAccess();
        Optional.ofNullable(reader.getSuperName()).ifPresent(parents::add);
        parents.addAll(List.of(reader.getInterfaces()));
        reader.accept(new MemberCollector(), ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
    }

    /** For the JDK's classes, whose files may be newer than Flink's ASM can read. */
    ClassFacts(Class<?> type) {
        name = Type.getInternalName(type);
        access = type.getModifiers();
        parents.add(
                Type.getInternalName(
                        Objects.requireNonNullElse(type.getSuperclass(), Object.class)));
        Stream.of(type.getInterfaces()).map(Type::getInternalName).forEach(parents::add);
        for (Method method : type.getDeclaredMethods()) {
            members.put(
                    member(method.getName(), Type.getMethodDescriptor(method)),
                    method.getModifiers());
        }
        for (Field field : type.getFields()) {
            members.put(
                    member(field.getName(), Type.getDescriptor(field.getType())),
                    field.getModifiers());
        }
    }

    static String member(String name, String descriptor) {
        return name + " " + descriptor;
    }

    private final class MemberCollector extends ClassVisitor {
        MemberCollector() {
            super(Opcodes.ASM9);
        }

        @Override
        public @Nullable FieldVisitor visitField(
                int flags, String field, String descriptor, String signature, Object value) {
            members.put(member(field, descriptor), flags);
            return null;
        }

        @Override
        public @Nullable MethodVisitor visitMethod(
                int flags,
                String method,
                String descriptor,
                String signature,
                String[] exceptions) {
            members.put(member(method, descriptor), flags);
            return null;
        }
    }
}
