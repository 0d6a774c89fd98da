package belay.fake;

import burp.api.montoya.collaborator.SecretKey;
import burp.api.montoya.core.ByteArray;
import burp.api.montoya.core.Range;
import burp.api.montoya.http.HttpMode;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.RedirectionMode;
import burp.api.montoya.http.RequestOptions;
import burp.api.montoya.http.handler.RequestToBeSentAction;
import burp.api.montoya.http.handler.ResponseReceivedAction;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.http.message.responses.HttpResponse;
import burp.api.montoya.internal.MontoyaObjectFactory;
import burp.api.montoya.intruder.HttpRequestTemplate;
import burp.api.montoya.proxy.http.ProxyRequestReceivedAction;
import burp.api.montoya.proxy.http.ProxyRequestToBeSentAction;
import burp.api.montoya.proxy.http.ProxyResponseReceivedAction;
import burp.api.montoya.proxy.http.ProxyResponseToBeSentAction;
import burp.api.montoya.proxy.websocket.BinaryMessageReceivedAction;
import burp.api.montoya.proxy.websocket.BinaryMessageToBeSentAction;
import burp.api.montoya.proxy.websocket.TextMessageReceivedAction;
import burp.api.montoya.proxy.websocket.TextMessageToBeSentAction;
import burp.api.montoya.scanner.AuditConfiguration;
import burp.api.montoya.scanner.BuiltInAuditConfiguration;
import burp.api.montoya.scanner.CrawlConfiguration;
import burp.api.montoya.scanner.audit.issues.AuditIssue;
import burp.api.montoya.scanner.audit.issues.AuditIssueDefinition;
import burp.api.montoya.ui.hotkey.HotKey;
import java.util.List;
import java.util.function.Function;

/** What stands behind Montoya's static constructors. Of the handlers' actions it knows only those that change nothing. */
final class FakeFactory {
    /** The options of a send, with defaults that belay must not rely on. */
    record Options(HttpMode mode, RedirectionMode redirects, long timeout) implements RequestOptions {
        @Override
        public RequestOptions withHttpMode(HttpMode chosen) {
            return new Options(chosen, redirects, timeout);
        }

        @Override
        public RequestOptions withRedirectionMode(RedirectionMode chosen) {
            return new Options(mode, chosen, timeout);
        }

        @Override
        public RequestOptions withResponseTimeout(long millis) {
            return new Options(mode, redirects, millis);
        }

        @Override
        public RequestOptions withConnectionId(String id) {
            throw new UnsupportedOperationException();
        }

        @Override
        public RequestOptions withUpstreamTLSVerification() {
            throw new UnsupportedOperationException();
        }

        @Override
        public RequestOptions withServerNameIndicator(String name) {
            throw new UnsupportedOperationException();
        }
    }

    record Configuration(BuiltInAuditConfiguration builtIn) implements AuditConfiguration {}

    private final Strict strict;
    private final Messages messages;

    FakeFactory(Strict strict, Messages messages) {
        this.strict = strict;
        this.messages = messages;
    }

    MontoyaObjectFactory build() {
        return strict.fake(MontoyaObjectFactory.class)
                .answers("byteArray", given -> messages.bytes(bytes(given[0])))
                .answers(
                        "httpService", given -> messages.service((String) given[0], (int) given[1], (boolean) given[2]))
                .answers("httpRequest", given -> messages.request((HttpService) given[0], bytes(given[1])))
                .answers("httpResponse", given -> messages.response(bytes(given[0])))
                .answers(
                        "httpRequestResponse",
                        given -> messages.pair(
                                        HttpRequestResponse.class, (HttpRequest) given[0], (HttpResponse) given[1])
                                .build())
                .gives("requestOptions", new Options(HttpMode.AUTO, RedirectionMode.ALWAYS, 0))
                .answers("auditConfiguration", given -> new Configuration((BuiltInAuditConfiguration) given[0]))
                .answers("crawlConfiguration", given -> (CrawlConfiguration) () -> List.of((String[]) given[0]))
                .answers("auditIssue", this::issue)
                .answers("range", holding(Range.class, "startIndexInclusive", "endIndexExclusive"))
                .answers("httpRequestTemplate", holding(HttpRequestTemplate.class, "content", "insertionPointOffsets"))
                .answers("secretKey", holding(SecretKey.class, "toString"))
                .answers("hotkey", holding(HotKey.class, "name", "hotkey"))
                .answers("requestResult", holding(RequestToBeSentAction.class, "request"))
                .answers("responseResult", holding(ResponseReceivedAction.class, "response"))
                .answers(
                        "requestInitialInterceptResultFollowUserRules",
                        holding(ProxyRequestReceivedAction.class, "request"))
                .answers(
                        "requestFinalInterceptResultContinueWith", holding(ProxyRequestToBeSentAction.class, "request"))
                .answers(
                        "responseInitialInterceptResultFollowUserRules",
                        holding(ProxyResponseReceivedAction.class, "response"))
                .answers(
                        "responseFinalInterceptResultContinueWith",
                        holding(ProxyResponseToBeSentAction.class, "response"))
                .answers("followUserRulesInitialProxyTextMessage", holding(TextMessageReceivedAction.class, "payload"))
                .answers("continueWithFinalProxyTextMessage", holding(TextMessageToBeSentAction.class, "payload"))
                .answers(
                        "followUserRulesInitialProxyBinaryMessage",
                        holding(BinaryMessageReceivedAction.class, "payload"))
                .answers("continueWithFinalProxyBinaryMessage", holding(BinaryMessageToBeSentAction.class, "payload"))
                .build();
    }

    /** Fakes a constructor whose value gives back the arguments through these getters. */
    private Function<Object[], Object> holding(Class<?> type, String... getters) {
        List<String> names = List.of(getters);
        return given -> given.length != getters.length
                ? Strict.UNFAKED
                : strict.fake(
                        type, (method, none) -> names.contains(method) ? given[names.indexOf(method)] : Strict.UNFAKED);
    }

    private Object issue(Object[] given) {
        AuditIssueDefinition definition = strict.fake(AuditIssueDefinition.class)
                .gives("background", given[6])
                .gives("remediation", given[7])
                .gives("typicalSeverity", given[8])
                .build();
        return strict.fake(AuditIssue.class)
                .gives("name", given[0])
                .gives("detail", given[1])
                .gives("remediation", given[2])
                .gives("baseUrl", given[3])
                .gives("severity", given[4])
                .gives("confidence", given[5])
                .gives("definition", definition)
                .gives("requestResponses", given[9])
                .build();
    }

    private static byte[] bytes(Object given) {
        if (given instanceof String text) {
            return Messages.truncated(text);
        }
        return given instanceof ByteArray array ? array.getBytes() : (byte[]) given;
    }
}
