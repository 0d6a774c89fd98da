package belay.fake;

import burp.api.montoya.burpsuite.BurpSuite;
import burp.api.montoya.burpsuite.TaskExecutionEngine;
import burp.api.montoya.core.BurpSuiteEdition;
import burp.api.montoya.core.Version;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Burp's version, its options and its task engine. */
final class FakeSuite {
    private final Map<Boolean, String> options = new ConcurrentHashMap<>();
    private final Parts parts;
    private final FakeProject project;

    FakeSuite(Parts parts, FakeProject project) {
        this.parts = parts;
        this.project = project;
    }

    BurpSuite build() {
        Version version = parts.strict()
                .fake(Version.class)
                .gives(
                        "edition",
                        parts.professional() ? BurpSuiteEdition.PROFESSIONAL : BurpSuiteEdition.COMMUNITY_EDITION)
                .gives(
                        "toString",
                        "Burp Suite " + (parts.professional() ? "Professional" : "Community Edition")
                                + " 2025.12 (fake)")
                .build();
        TaskExecutionEngine engine = parts.strict()
                .fake(TaskExecutionEngine.class)
                .does(
                        "setState",
                        given -> parts.recorder()
                                .did(Recorder.deed("task_engine")
                                        .with("on", given[0] == TaskExecutionEngine.TaskExecutionEngineState.RUNNING)))
                .build();
        return parts.strict()
                .fake(BurpSuite.class)
                .gives("version", version)
                .gives("taskExecutionEngine", engine)
                .answers("exportProjectOptionsAsJson", given -> projectOptions(List.of((String[]) given[0])))
                .answers("exportUserOptionsAsJson", given -> options.getOrDefault(true, "{\"user_options\":{}}"))
                .does("importProjectOptionsFromJson", given -> importOptions(false, (String) given[0]))
                .does("importUserOptionsFromJson", given -> importOptions(true, (String) given[0]))
                .build();
    }

    private String projectOptions(List<String> paths) {
        if (paths.isEmpty()) {
            return options.getOrDefault(false, project.scope());
        }
        return paths.equals(List.of("target.scope")) ? project.scope() : "{}";
    }

    private void importOptions(boolean user, String json) {
        options.put(user, json);
        parts.recorder().did(Recorder.deed("options_set").with("user", user).with("text", json));
    }
}
