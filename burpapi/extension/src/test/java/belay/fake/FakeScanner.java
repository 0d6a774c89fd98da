package belay.fake;

import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.scanner.Crawl;
import burp.api.montoya.scanner.CrawlConfiguration;
import burp.api.montoya.scanner.ReportFormat;
import burp.api.montoya.scanner.ScanTask;
import burp.api.montoya.scanner.Scanner;
import burp.api.montoya.scanner.audit.Audit;
import burp.api.montoya.scanner.audit.issues.AuditIssue;
import burp.api.montoya.scanner.audit.issues.AuditIssueConfidence;
import burp.api.montoya.scanner.audit.issues.AuditIssueSeverity;
import burp.api.montoya.sitemap.SiteMap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The scanner, and the site map's issues. An audit finds every issue that the site map has. */
final class FakeScanner {
    private final List<AuditIssue> issues = new CopyOnWriteArrayList<>();
    private final Parts parts;

    FakeScanner(Parts parts) {
        this.parts = parts;
    }

    void addIssue(WireRecord issue) {
        issues.add(parts.strict()
                .fake(AuditIssue.class)
                .gives("name", issue.text("name"))
                .gives("severity", AuditIssueSeverity.valueOf(issue.text("severity")))
                .gives("confidence", AuditIssueConfidence.valueOf(issue.text("confidence")))
                .gives("baseUrl", issue.text("url"))
                .gives("detail", issue.has("detail") ? issue.text("detail") : null)
                .gives("remediation", issue.has("remediation") ? issue.text("remediation") : null)
                .gives(
                        "requestResponses",
                        issue.has("request") ? List.of(parts.messages().pair(issue)) : List.of())
                .build());
    }

    SiteMap siteMap() {
        return parts.strict()
                .fake(SiteMap.class)
                .answers("issues", none -> {
                    if (!parts.professional()) {
                        throw new IllegalStateException("Community has no issues");
                    }
                    return List.copyOf(issues);
                })
                .does("add", given -> file((AuditIssue) given[0]))
                .build();
    }

    Scanner scanner() {
        return parts.strict()
                .fake(Scanner.class)
                .answers("startAudit", given -> audit((FakeFactory.Configuration) given[0]))
                .answers("startCrawl", given -> crawl((CrawlConfiguration) given[0]))
                .does("generateReport", given -> report((List<?>) given[0], (ReportFormat) given[1], (Path) given[2]))
                .build();
    }

    private void file(AuditIssue issue) {
        WireRecord deed = Recorder.deed("file_issue")
                .with("name", issue.name())
                .with("detail", issue.detail())
                .with("remediation", issue.remediation())
                .with("background", issue.definition().background())
                .with("remediationBackground", issue.definition().remediation())
                .with("url", issue.baseUrl())
                .with("severity", issue.severity().name())
                .with("typicalSeverity", issue.definition().typicalSeverity().name())
                .with("confidence", issue.confidence().name());
        for (HttpRequestResponse pair : issue.requestResponses()) {
            deed.withRequest(pair.request())
                    .with(
                            "response",
                            pair.hasResponse() ? pair.response().toByteArray().getBytes() : null);
        }
        issues.add(issue);
        parts.recorder().did(deed);
    }

    private Audit audit(FakeFactory.Configuration configuration) {
        WireRecord deed = Recorder.deed("audit")
                .with("configuration", configuration.builtIn().name());
        parts.recorder().did(deed);
        return task(Audit.class)
                .does("addRequest", given -> {
                    HttpRequest request = (HttpRequest) given[0];
                    if (!deed.has("host")) {
                        deed.withTarget(request.httpService());
                    }
                    deed.with("request", request.toByteArray().getBytes());
                })
                .answers("requestCount", none -> deed.all("request").size())
                .gives("statusMessage", "Auditing")
                .answers("issues", none -> List.copyOf(issues))
                .build();
    }

    private Crawl crawl(CrawlConfiguration configuration) {
        WireRecord deed = Recorder.deed("crawl");
        configuration.seedUrls().forEach(url -> deed.with("url", url));
        parts.recorder().did(deed);
        return task(Crawl.class)
                .gives("requestCount", configuration.seedUrls().size())
                .does("statusMessage", none -> {
                    throw new UnsupportedOperationException("not yet implemented");
                })
                .build();
    }

    private <T extends ScanTask> Strict.Builder<T> task(Class<T> type) {
        return parts.strict()
                .fake(type)
                .gives("errorCount", 0)
                .does("delete", none -> parts.recorder().did(Recorder.deed("task_delete")));
    }

    private void report(List<?> reported, ReportFormat format, Path path) {
        try {
            Files.writeString(path, format.name() + " report of " + reported.size() + " issues\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        parts.recorder()
                .did(Recorder.deed("report")
                        .with("format", format.name())
                        .with("path", path)
                        .with("issues", reported.size()));
    }
}
