package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.scanner.AuditConfiguration;
import burp.api.montoya.scanner.BuiltInAuditConfiguration;
import burp.api.montoya.scanner.CrawlConfiguration;
import burp.api.montoya.scanner.ReportFormat;
import burp.api.montoya.scanner.ScanTask;
import burp.api.montoya.scanner.audit.Audit;
import burp.api.montoya.scanner.audit.issues.AuditIssue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Starts and follows scanner tasks. Burp cannot list them, so those that belay started are kept here. */
final class ScannerCalls {
    private static final int MAX_TASKS = 1000;

    private final Map<String, ScanTask> tasks = new ConcurrentHashMap<>();
    private final MontoyaApi api;

    ScannerCalls(MontoyaApi api) {
        this.api = api;
    }

    void audit(Call call, Answer answer) throws CallFailure {
        BuiltInAuditConfiguration configuration = call.choice("configuration", BuiltInAuditConfiguration.class);
        List<HttpRequest> requests = new ArrayList<>();
        for (byte[] request : call.all("request")) {
            requests.add(call.target().request(request));
        }
        requireRoom();
        Audit audit = api.scanner().startAudit(AuditConfiguration.auditConfiguration(configuration));
        requests.forEach(audit::addRequest);
        keep(audit, answer);
    }

    void crawl(Call call, Answer answer) throws CallFailure {
        call.some("url");
        requireRoom();
        String[] urls = call.texts("url").toArray(String[]::new);
        keep(api.scanner().startCrawl(CrawlConfiguration.crawlConfiguration(urls)), answer);
    }

    void status(Call call, Answer answer) throws IOException, CallFailure {
        ScanTask task = task(call);
        Reply status =
                new Reply("status").number("requests", task.requestCount()).number("errors", task.errorCount());
        status.text("message", ifImplemented(task::statusMessage));
        if (task instanceof Audit audit) {
            status.text(
                    "issues",
                    ifImplemented(() -> Integer.toString(audit.issues().size())));
        }
        answer.write(status);
    }

    void delete(Call call, Answer answer) throws CallFailure {
        task(call).delete();
        tasks.remove(call.text("task"));
    }

    void report(Call call, Answer answer) throws CallFailure {
        ReportFormat format = call.choice("format", ReportFormat.class);
        Path path = ReportPath.inside(Path.of(System.getProperty("user.home")), call.requiredText("path"));
        api.scanner().generateReport(issues(call), format, path);
    }

    private List<AuditIssue> issues(Call call) throws CallFailure {
        if (!call.has("task")) {
            return api.siteMap().issues();
        }
        if (task(call) instanceof Audit audit) {
            return audit.issues();
        }
        throw CallFailure.refused("a crawl has no issues; name an audit, or no task for all issues");
    }

    private void requireRoom() throws CallFailure {
        if (tasks.size() >= MAX_TASKS) {
            throw CallFailure.refused("belay has started too many tasks; delete some");
        }
    }

    private void keep(ScanTask task, Answer answer) {
        String id = UUID.randomUUID().toString();
        tasks.put(id, task);
        answer.done().text("text", id);
    }

    private ScanTask task(Call call) throws CallFailure {
        ScanTask task = tasks.get(call.text("task"));
        if (task == null) {
            throw CallFailure.refused(
                    "belay has started no such task since the extension was loaded; look in Burp's Dashboard");
        }
        return task;
    }

    /** Burp declares some parts of a task's status that it has not implemented. */
    private static String ifImplemented(Supplier<String> part) {
        try {
            return part.get();
        } catch (RuntimeException e) {
            return "";
        }
    }
}
