package dev.flinkpool.cli.preview;

import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.Rbac;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.config.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/** The objects that a configuration leads to. Its text is YAML, with the warnings as comments. */
public final class Preview implements Report {
    private final Blueprint blueprint;
    private final List<HasMetadata> rbac;
    private final List<HasMetadata> workloads;
    private final List<String> warnings;

    public Preview(Blueprint blueprint, boolean onlyRbac) {
        this.blueprint = blueprint;
        this.warnings = new ArrayList<>(blueprint.warnings());
        Optional<PoolSettings> settings = blueprint.settings();
        // Built even if not shown, since this is what finds a faulty patch.
        List<HasMetadata> built =
                settings.map(s -> blueprint.workloads(s.pools())).orElse(List.of());
        this.workloads = onlyRbac ? List.of() : built;
        this.rbac = settings.map(s -> new Rbac(blueprint).objects()).orElse(List.of());
        if (settings.filter(s -> s.configMap().isPresent() || s.catalog().needsNodePoolObjects())
                .isPresent()) {
            warnings.add(
                    "Pools from a ConfigMap or from NodePool objects are not shown. `flink-pool check` reads them.");
        }
    }

    @Override
    public Exit exit() {
        return Exit.OK;
    }

    @Override
    public String text() {
        StringBuilder text = new StringBuilder();
        warnings.forEach(
                warning -> text.append("# Warning: ").append(Table.oneLine(warning)).append('\n'));
        KubernetesSerialization yaml = new KubernetesSerialization();
        rbac.forEach(object -> text.append(yaml.asYaml(object)));
        if (!workloads.isEmpty()) {
            text.append("# Do not apply the rest: the JobManager creates it, under other names.\n");
        }
        workloads.forEach(object -> text.append(yaml.asYaml(object)));
        return text.toString();
    }

    @Override
    public Map<String, Object> json() {
        return Map.of(
                "workload", blueprint.kind().name().toLowerCase(Locale.ROOT),
                "warnings", warnings,
                "rbac", rbac,
                "workloads", workloads);
    }
}
