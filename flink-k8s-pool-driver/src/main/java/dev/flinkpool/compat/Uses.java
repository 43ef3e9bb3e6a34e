package dev.flinkpool.compat;

import java.util.stream.Stream;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.FieldVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Handle;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Label;
import org.apache.flink.shaded.asm9.org.objectweb.asm.MethodVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Type;
import org.jspecify.annotations.Nullable;

/** Reports each class, field and method that a class file's declarations and code name. */
final class Uses extends ClassVisitor {
    interface Listener {
        void type(String name);

        /**
         * {@code onInterface} is how the caller was compiled: the JVM insists that it still holds.
         */
        void member(
                String owner,
                String name,
                String descriptor,
                boolean isStatic,
                @Nullable Boolean onInterface);
    }

    private final Listener listener;

    Uses(Listener listener) {
        super(Opcodes.ASM9);
        this.listener = listener;
    }

    @Override
    public void visit(
            int version,
            int access,
            String name,
            String signature,
            String parent,
            String[] interfaces) {
        listener.type(parent);
        Stream.of(interfaces).forEach(listener::type);
    }

    @Override
    public @Nullable FieldVisitor visitField(
            int access, String name, String descriptor, String signature, Object value) {
        constant(Type.getType(descriptor));
        return null;
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, String signature, String[] exceptions) {
        constant(Type.getType(descriptor));
        return new Code();
    }

    private void constant(Object value) {
        if (value instanceof Handle) {
            Handle handle = (Handle) value;
            boolean isStatic = handle.getTag() == Opcodes.H_INVOKESTATIC;
            listener.member(
                    handle.getOwner(),
                    handle.getName(),
                    handle.getDesc(),
                    isStatic,
                    handle.isInterface());
        } else if (value instanceof Type) {
            Type type = (Type) value;
            if (type.getSort() == Type.METHOD) {
                Stream.of(type.getArgumentTypes()).forEach(this::constant);
                constant(type.getReturnType());
            } else if (type.getSort() == Type.ARRAY) {
                constant(type.getElementType());
            } else if (type.getSort() == Type.OBJECT) {
                listener.type(type.getInternalName());
            }
        }
    }

    private final class Code extends MethodVisitor {
        Code() {
            super(Opcodes.ASM9);
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            constant(Type.getObjectType(type));
        }

        @Override
        public void visitLdcInsn(Object value) {
            constant(value);
        }

        @Override
        public void visitTryCatchBlock(
                Label start, Label end, Label handler, @Nullable String type) {
            if (type != null) {
                listener.type(type);
            }
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            boolean isStatic = opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC;
            listener.member(owner, name, descriptor, isStatic, null);
        }

        @Override
        public void visitMethodInsn(
                int opcode, String owner, String name, String descriptor, boolean onInterface) {
            if (!owner.startsWith("[")) {
                listener.member(
                        owner, name, descriptor, opcode == Opcodes.INVOKESTATIC, onInterface);
            }
        }

        @Override
        public void visitInvokeDynamicInsn(
                String name, String descriptor, Handle bootstrap, Object... arguments) {
            constant(Type.getType(descriptor));
            Stream.of(arguments).forEach(Uses.this::constant);
            if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")) {
                String implemented = Type.getReturnType(descriptor).getInternalName();
                listener.member(
                        implemented, name, ((Type) arguments[0]).getDescriptor(), false, true);
            }
        }
    }
}
