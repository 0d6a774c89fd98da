package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.core.BurpSuiteEdition;

/** Tells Burp Professional from Community. */
final class Edition {
    private final MontoyaApi api;

    Edition(MontoyaApi api) {
        this.api = api;
    }

    boolean isProfessional() {
        return api.burpSuite().version().edition() == BurpSuiteEdition.PROFESSIONAL;
    }

    Calls.Handler professionalOnly(Calls.Handler handler) {
        return (call, answer) -> {
            if (!isProfessional()) {
                throw CallFailure.professional();
            }
            handler.handle(call, answer);
        };
    }
}
