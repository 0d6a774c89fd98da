package belay.burp;

import burp.api.montoya.MontoyaApi;
import java.util.UUID;

/** Makes the record that tells belay which Burp and which project it has reached. */
final class Hello {
    private final String instance = UUID.randomUUID().toString();
    private final MontoyaApi api;
    private final ErrorLog log;

    Hello(MontoyaApi api, ErrorLog log) {
        this.api = api;
        this.log = log;
    }

    Reply reply() {
        Reply hello = new Reply("hello").text("instance", instance);
        ItemReader reader = new ItemReader(log);
        reader.attempt(() -> hello.text("project", api.project().id()));
        reader.attempt(() -> hello.text("projectName", api.project().name()));
        reader.attempt(() -> {
            boolean professional = new Edition(api).isProfessional();
            hello.flag("professional", professional);
            hello.flag("ai", professional && api.ai().isEnabled());
        });
        reader.attempt(() -> hello.text("burp", api.burpSuite().version().toString()));
        return hello.text("java", System.getProperty("java.version"))
                .text("system", System.getProperty("os.name") + " " + System.getProperty("os.arch"));
    }
}
