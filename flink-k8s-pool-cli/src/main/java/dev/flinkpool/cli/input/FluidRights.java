package dev.flinkpool.cli.input;

import dev.flinkpool.kube.Rule;
import java.util.ArrayList;
import java.util.List;

/** What the driver reads to follow a Fluid cache. */
final class FluidRights {
    private static final List<String> GET = List.of("get");
    private static final List<String> RUNTIMES =
            List.of("alluxio", "cache", "efc", "jindo", "juicefs", "thin", "vineyard");

    private FluidRights() {}

    static List<Rule> toFindDatasets() {
        String purpose = "find Fluid datasets and their caches";
        List<Rule> rules = new ArrayList<>();
        rules.add(Rule.inNamespace("", "persistentvolumeclaims", GET, purpose));
        rules.add(Rule.inNamespace("data.fluid.io", "datasets", GET, purpose));
        RUNTIMES.forEach(
                kind ->
                        rules.add(
                                Rule.inNamespace(
                                        "data.fluid.io", kind + "runtimes", GET, purpose)));
        return rules;
    }

    /**
     * @param configMap as {@code namespace/name}
     */
    static Rule toReadProfile(String configMap) {
        String[] parts = configMap.split("/", 2);
        return Rule.inNamespace("", "configmaps", GET, "read Fluid's profile")
                .onObject(parts[0], parts[1]);
    }
}
