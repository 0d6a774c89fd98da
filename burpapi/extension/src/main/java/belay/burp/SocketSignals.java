package belay.burp;

import burp.api.montoya.proxy.websocket.BinaryMessageReceivedAction;
import burp.api.montoya.proxy.websocket.BinaryMessageToBeSentAction;
import burp.api.montoya.proxy.websocket.InterceptedBinaryMessage;
import burp.api.montoya.proxy.websocket.InterceptedTextMessage;
import burp.api.montoya.proxy.websocket.ProxyMessageHandler;
import burp.api.montoya.proxy.websocket.ProxyWebSocketCreation;
import burp.api.montoya.proxy.websocket.ProxyWebSocketCreationHandler;
import burp.api.montoya.proxy.websocket.TextMessageReceivedAction;
import burp.api.montoya.proxy.websocket.TextMessageToBeSentAction;

/** Announces the proxy's WebSocket messages, and lets them pass unchanged. */
final class SocketSignals implements ProxyWebSocketCreationHandler, ProxyMessageHandler {
    private final News news;

    SocketSignals(News news) {
        this.news = news;
    }

    @Override
    public void handleWebSocketCreation(ProxyWebSocketCreation creation) {
        creation.proxyWebSocket().registerProxyMessageHandler(this);
    }

    @Override
    public TextMessageReceivedAction handleTextMessageReceived(InterceptedTextMessage message) {
        news.announce(News.Topic.SOCKETS);
        return TextMessageReceivedAction.continueWith(message);
    }

    @Override
    public TextMessageToBeSentAction handleTextMessageToBeSent(InterceptedTextMessage message) {
        news.announce(News.Topic.SOCKETS);
        return TextMessageToBeSentAction.continueWith(message);
    }

    @Override
    public BinaryMessageReceivedAction handleBinaryMessageReceived(InterceptedBinaryMessage message) {
        news.announce(News.Topic.SOCKETS);
        return BinaryMessageReceivedAction.continueWith(message);
    }

    @Override
    public BinaryMessageToBeSentAction handleBinaryMessageToBeSent(InterceptedBinaryMessage message) {
        news.announce(News.Topic.SOCKETS);
        return BinaryMessageToBeSentAction.continueWith(message);
    }
}
