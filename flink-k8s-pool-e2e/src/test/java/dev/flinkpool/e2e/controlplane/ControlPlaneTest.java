package dev.flinkpool.e2e.controlplane;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Marks a class whose tests run on the shared control plane. They mostly wait, so they run side by
 * side, and each must keep to its own namespace and nodes.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("control-plane")
@Execution(ExecutionMode.CONCURRENT)
@ExtendWith(SharedControlPlane.class)
public @interface ControlPlaneTest {}
