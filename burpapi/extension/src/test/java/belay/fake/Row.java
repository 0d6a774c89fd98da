package belay.fake;

import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.requests.MalformedRequestException;
import burp.api.montoya.proxy.ProxyHttpRequestResponse;
import java.util.function.Function;

/** A row of the proxy's history. Its messages stay in the project's file until they are asked for. */
final class Row {
    private final int id;
    private final long time;
    private final HttpService service;
    private final ProjectFile.Span request;
    private volatile ProjectFile.Span response;
    private volatile String notes = "";

    Row(ProjectFile.Stored stored, HttpService service) {
        this.id = stored.content().integer("id");
        this.time = stored.content().number("time");
        this.service = service;
        this.request = stored.span("request");
        update(stored);
    }

    /** Takes a record's response, and its notes. */
    void update(ProjectFile.Stored stored) {
        if (stored.content().has("response")) {
            response = stored.span("response");
        }
        if (stored.content().has("notes")) {
            notes = stored.content().text("notes");
        }
    }

    HttpService service() {
        return service;
    }

    ProjectFile.Span request() {
        return request;
    }

    ProxyHttpRequestResponse fake(Strict strict, Messages messages, Function<ProjectFile.Span, byte[]> bodies) {
        return strict.fake(ProxyHttpRequestResponse.class, (method, arguments) -> switch (method) {
            case "id" -> id;
            case "time" -> Messages.time(time);
            case "httpService" -> service;
            case "annotations" -> messages.notes(notes);
            case "hasResponse" -> response != null;
            case "finalRequest" -> messages.request(service, bodies.apply(request));
            case "request" -> messages.request(service, Messages.unedited(bodies.apply(request)));
            case "response" -> response == null ? null : messages.response(bodies.apply(response));
            case "originalResponse" ->
                response == null ? null : messages.response(Messages.unedited(bodies.apply(response)));
            case "url", "method", "path" -> throw new MalformedRequestException("the fake parses no request");
            default -> Strict.UNFAKED;
        });
    }
}
