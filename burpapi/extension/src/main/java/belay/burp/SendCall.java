package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.core.ByteArray;
import burp.api.montoya.http.HttpMode;
import burp.api.montoya.http.RedirectionMode;
import burp.api.montoya.http.RequestOptions;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.http.message.responses.HttpResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** Sends one request, once, in the protocol that belay names and following no redirect. */
final class SendCall implements Calls.Handler {
    private static final Duration RESPONSE_TIMEOUT = Duration.ofMinutes(3);

    private final MontoyaApi api;
    private final SendWitness witness;
    private final ErrorLog log;

    SendCall(MontoyaApi api, SendWitness witness, ErrorLog log) {
        this.api = api;
        this.witness = witness;
        this.log = log;
    }

    @Override
    public void handle(Call call, Answer answer) throws IOException, CallFailure {
        HttpRequest request = call.request();
        RequestOptions options = RequestOptions.requestOptions()
                .withHttpMode(call.flag("http2") ? HttpMode.HTTP_2 : HttpMode.HTTP_1)
                .withRedirectionMode(RedirectionMode.NEVER)
                .withResponseTimeout(RESPONSE_TIMEOUT.toMillis());
        SendWitness.Send send = witness.begin(call.target());
        HttpRequestResponse result;
        try {
            result = api.http().sendRequest(request, options);
        } finally {
            witness.end(send);
        }
        Reply sent = new Reply("sent");
        if (result != null) {
            HttpResponse response = result.hasResponse() ? result.response() : null;
            log.attempt(
                    "reading a sent request", () -> addRequest(sent, call.bytes("request"), result, response, send));
            sent.message("response", response);
        }
        answer.write(sent);
    }

    /** Of Burp's two accounts of the request, one that shows a change is the true one. */
    private static void addRequest(
            Reply sent, byte[] asked, HttpRequestResponse result, HttpResponse response, SendWitness.Send send) {
        Optional<byte[]> witnessed = response == null ? Optional.empty() : send.requestFor(response, asked);
        if (witnessed.isPresent() && !Arrays.equals(witnessed.get(), asked)) {
            sent.payload("request", ByteArray.byteArray(witnessed.get()));
        } else {
            sent.message("request", result.request());
        }
    }
}
