package dev.flinkpool.simulation;

import dev.flinkpool.config.WorkloadKind;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test once for each kind of workload. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(value = WorkloadKind.class, mode = EnumSource.Mode.EXCLUDE, names = "NONE")
@interface EveryKind {}
