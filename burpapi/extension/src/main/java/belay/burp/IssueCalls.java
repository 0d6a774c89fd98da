package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.core.ByteArray;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.responses.HttpResponse;
import burp.api.montoya.scanner.audit.issues.AuditIssue;
import burp.api.montoya.scanner.audit.issues.AuditIssueConfidence;
import burp.api.montoya.scanner.audit.issues.AuditIssueSeverity;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Reads and files the site map's issues. */
final class IssueCalls {
    private final MontoyaApi api;
    private final Edition edition;
    private final ErrorLog log;

    IssueCalls(MontoyaApi api, Edition edition, ErrorLog log) {
        this.api = api;
        this.edition = edition;
        this.log = log;
    }

    void list(Call call, Answer answer) throws IOException, CallFailure {
        ItemReader reader = new ItemReader(log);
        for (AuditIssue issue : issues()) {
            Reply reply = new Reply("issue");
            reader.attempt(() -> reply.text("name", issue.name()));
            reader.attempt(() -> reply.text("severity", issue.severity().name()));
            reader.attempt(() -> reply.text("confidence", issue.confidence().name()));
            reader.attempt(() -> reply.text("url", issue.baseUrl()));
            reader.attempt(() -> reply.text("detail", issue.detail()));
            reader.attempt(() -> reply.text("remediation", issue.remediation()));
            answer.write(reply);

            List<HttpRequestResponse> evidence = new ArrayList<>();
            reader.attempt(() -> evidence.addAll(issue.requestResponses()));
            for (HttpRequestResponse pair : evidence) {
                answer.write(reader.pair(new Reply("evidence"), pair));
            }
        }
    }

    void file(Call call, Answer answer) throws CallFailure {
        AuditIssueSeverity severity = call.choice("severity", AuditIssueSeverity.class);
        AuditIssue issue = AuditIssue.auditIssue(
                call.requiredText("name"),
                call.text("detail"),
                call.text("remediation"),
                call.requiredText("url"),
                severity,
                call.choice("confidence", AuditIssueConfidence.class),
                call.text("background"),
                call.text("remediationBackground"),
                call.has("typicalSeverity") ? call.choice("typicalSeverity", AuditIssueSeverity.class) : severity,
                evidence(call));
        api.siteMap().add(issue);
    }

    /** Whether Community lists issues is not documented, so it is asked, and only its failure is put down to the edition. */
    private List<AuditIssue> issues() throws CallFailure {
        try {
            return api.siteMap().issues();
        } catch (RuntimeException e) {
            if (edition.isProfessional()) {
                throw e;
            }
            throw CallFailure.professional();
        }
    }

    private static List<HttpRequestResponse> evidence(Call call) throws CallFailure {
        if (!call.has("request")) {
            return List.of();
        }
        HttpResponse response =
                call.has("response") ? HttpResponse.httpResponse(ByteArray.byteArray(call.bytes("response"))) : null;
        return List.of(HttpRequestResponse.httpRequestResponse(call.request(), response));
    }
}
