package dev.flinkpool.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiles a user against one version of a library, and links it against another. */
class LinkerTest {
    private static final String LIBRARY =
            """
            public class Library {
                public static int field;
                public Library(int size) {}
                public String call(long id) { return ""; }
                public void referenced() {}
                protected void hook(long time) {}
                public interface Callback { void done(int code); }
                public static class Failure extends RuntimeException {}
                public static class Port { public void open() {} }
            }
            """;
    private static final String USER =
            """
            public class User extends library.Library implements library.Library.Callback {
                User() { super(field); }
                @Override protected void hook(long time) { super.toString(); }
                @Override public void done(int code) {}
                Runnable use(library.Library other, Port port) {
                    try { other.call(1); } catch (Failure e) { port.open(); }
                    return other::referenced;
                }
            }
            """;

    @TempDir static Path original;
    @TempDir Path changed;

    @BeforeAll
    static void compileUser() throws IOException {
        compile(original, "Library", "package library; " + LIBRARY);
        compile(original, "User", USER);
    }

    @Test
    void findsNoFaultInTheLibraryItWasBuiltFor() throws IOException {
        assertThat(linkerWith("", "").faultsOf(user())).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    call(long id)       | call(int id)           | String library.Library.call(long) is missing
                    public String call  | public Object call     | String library.Library.call(long) is missing
                    public String call  | String call            | call(long) is not accessible
                    public String call  | public static String call | call(long) is not accessible
                    int field           | long field             | int User.field is missing
                    (int size)          | ()                     | library.Library.<init>(int) is missing
                    referenced          | renamed                | referenced() is missing
                    class Failure       | class Renamed          | library.Library$Failure is missing
                    hook(long           | hook(int               | User.hook(long) overrides nothing
                    protected void hook | protected final void hook | hook(long) is final
                    public class Library | public final class Library | library.Library is final
                    done(int code);     | done(int code); void more(); | more() is new, and must be implemented
                    class Port { public void open() {} } | interface Port { void open(); } | between class and interface
                    """)
    void namesWhatAChangedLibraryBreaks(String before, String after, String fault)
            throws IOException {
        assertThat(linkerWith(before, after).faultsOf(user()))
                .singleElement()
                .asString()
                .contains(fault);
    }

    private Linker linkerWith(String before, String after) throws IOException {
        compile(changed, "Library", "package library; " + LIBRARY.replace(before, after));
        Files.write(changed.resolve("User.class"), user());
        return new Linker(new URLClassLoader(new URL[] {changed.toUri().toURL()}, null));
    }

    private static byte[] user() throws IOException {
        return Files.readAllBytes(original.resolve("User.class"));
    }

    private static void compile(Path folder, String name, String source) throws IOException {
        String file = Files.writeString(folder.resolve(name + ".java"), source).toString();
        int result =
                ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-cp",
                                folder.toString(),
                                "-d",
                                folder.toString(),
                                file);
        assertThat(result).isZero();
    }
}
