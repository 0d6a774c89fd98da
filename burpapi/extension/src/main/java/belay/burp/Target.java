package belay.burp;

import burp.api.montoya.core.ByteArray;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.requests.HttpRequest;

/** Where a request goes. */
record Target(String host, int port, boolean tls) {
    static final int MAX_PORT = 65_535;

    static Target of(HttpService service) {
        return new Target(service.host(), service.port(), service.secure());
    }

    boolean isSameAs(Target other) {
        return host.equalsIgnoreCase(other.host) && port == other.port && tls == other.tls;
    }

    HttpService service() {
        return HttpService.httpService(host, port, tls);
    }

    /** Makes a request from bytes. Burp would truncate the characters of a string. */
    HttpRequest request(byte[] bytes) {
        return HttpRequest.httpRequest(service(), ByteArray.byteArray(bytes));
    }
}
