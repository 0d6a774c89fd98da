package belay.burp;

import burp.api.montoya.MontoyaApi;
import java.io.IOException;
import java.util.Map;

/** The table of the protocol's calls. */
final class Calls {
    /** Does one call. The dispatcher adds the closing record. */
    interface Handler {
        void handle(Call call, Answer answer) throws IOException, CallFailure;
    }

    private Calls() {}

    static Map<String, Handler> all(MontoyaApi api, News news, Journal journal, SendWitness witness, ErrorLog log) {
        Edition edition = new Edition(api);
        HistoryCalls history = new HistoryCalls(api, log);
        ToolCalls tools = new ToolCalls(api, log);
        IssueCalls issues = new IssueCalls(api, edition, log);
        CollaboratorCalls collaborator = new CollaboratorCalls(api, log);
        ScannerCalls scanner = new ScannerCalls(api);
        SettingsCalls settings = new SettingsCalls(api);
        EditorCalls editor = new EditorCalls(api);
        return Map.ofEntries(
                Map.entry("watch", news::watch),
                Map.entry("index", history::index),
                Map.entry("rows", history::rows),
                Map.entry("sockets", history::sockets),
                Map.entry("journal", journal::list),
                Map.entry("scope", settings::scope),
                Map.entry("issues", issues::list),
                Map.entry("organizer", tools::organizer),
                Map.entry("send", new SendCall(api, witness, log)),
                Map.entry("repeater", tools::repeater),
                Map.entry("intruder", tools::intruder),
                Map.entry("comparer", tools::comparer),
                Map.entry("file_issue", issues::file),
                Map.entry("collaborator_payload", edition.professionalOnly(collaborator::payload)),
                Map.entry("collaborator_poll", edition.professionalOnly(collaborator::poll)),
                Map.entry("audit", edition.professionalOnly(scanner::audit)),
                Map.entry("crawl", edition.professionalOnly(scanner::crawl)),
                Map.entry("task_status", edition.professionalOnly(scanner::status)),
                Map.entry("task_delete", edition.professionalOnly(scanner::delete)),
                Map.entry("report", edition.professionalOnly(scanner::report)),
                Map.entry("ai", edition.professionalOnly(tools::ai)),
                Map.entry("intercept", settings::intercept),
                Map.entry("task_engine", settings::taskEngine),
                Map.entry("editor_get", editor::get),
                Map.entry("editor_set", editor::set),
                Map.entry("options_get", settings::getOptions),
                Map.entry("options_set", settings::setOptions));
    }
}
