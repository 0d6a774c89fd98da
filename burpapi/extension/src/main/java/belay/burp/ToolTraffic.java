package belay.burp;

import burp.api.montoya.core.ToolType;
import burp.api.montoya.http.handler.HttpHandler;
import burp.api.montoya.http.handler.HttpRequestToBeSent;
import burp.api.montoya.http.handler.HttpResponseReceived;
import burp.api.montoya.http.handler.RequestToBeSentAction;
import burp.api.montoya.http.handler.ResponseReceivedAction;
import burp.api.montoya.http.message.requests.HttpRequest;

/** Copies Repeater's traffic into the journal, and shows extensions' traffic to the witness. It changes nothing. */
final class ToolTraffic implements HttpHandler {
    private final Journal journal;
    private final SendWitness witness;
    private final ErrorLog log;

    ToolTraffic(Journal journal, SendWitness witness, ErrorLog log) {
        this.journal = journal;
        this.witness = witness;
        this.log = log;
    }

    @Override
    public RequestToBeSentAction handleHttpRequestToBeSent(HttpRequestToBeSent request) {
        return RequestToBeSentAction.continueWith(request);
    }

    @Override
    public ResponseReceivedAction handleHttpResponseReceived(HttpResponseReceived response) {
        log.attempt("copying a tool's traffic", () -> copy(response));
        return ResponseReceivedAction.continueWith(response);
    }

    private void copy(HttpResponseReceived response) {
        ToolType tool = response.toolSource().toolType();
        if (tool == ToolType.EXTENSIONS) {
            witness.see(response);
        } else if (tool == ToolType.REPEATER) {
            HttpRequest request = response.initiatingRequest();
            journal.add(Journal.entry("repeater")
                    .target(request.httpService())
                    .message("request", request)
                    .message("response", response)
                    .notes(response.annotations()));
        }
    }
}
