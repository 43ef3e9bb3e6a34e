package dev.flinkpool.agent.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.kubernetes.pool.LoadedClasses;
import org.junit.jupiter.api.Test;

public class LoadedClassesTest {
    public static final List<String> INITIALISED = new ArrayList<>();

    private static final class UsersClass {
        static {
            INITIALISED.add("user");
        }
    }

    @Test
    void itInitialisesFlinksRuntimeButOnlyLoadsTheUsersClasses() throws Exception {
        String name = LoadedClassesTest.class.getName() + "$UsersClass";

        int loaded =
                LoadedClasses.load(
                        new String[] {
                            "no.such.Class", name, "org.apache.flink.runtime.warmup.RuntimeClass"
                        },
                        getClass().getClassLoader());

        assertThat(loaded).isEqualTo(2);
        assertThat(INITIALISED).containsExactly("runtime");
        assertThat(LoadedClasses.ofThisJvm())
                .contains(name, String.class.getName())
                .noneMatch(one -> one.contains("$$Lambda"));
    }
}
