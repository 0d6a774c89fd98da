package word

import "strings"

// roles says what the last word of a name implies about its value. Each word also counts in the plural.
var roles = func() map[string]Role {
	all := map[string]Role{}
	for role, words := range map[Role]string{
		Password: `password passwd pass passphrase passcode pwd pw psw pswd pword pin otp totp cvv cvc mnemonic psk
			passwort kennwort wachtwoord motdepasse mdp contrasena senha passe clave haslo heslo parola salasana losenord jelszo`,
		Secret: `token secret auth authorization authorisation authentication session sess sid jwt bearer credential cred
			csrf xsrf antiforgery verifier sesskey cfid cftoken nonce samlresponse samlart wresult`,
		SecretIfRandom: `sig signature salt hmac assertion ticket saml pat dpop`,
		KeyOrCode:      `key code`,
		Cookie:         `cookie`,
		NameField:      `name property field type equiv label itemprop autocomplete`,
		ValueField:     `value val content`,
		Host:           `host hostname authority fqdn domain server`,
		HostIfHostLike: `broker upstream backend gateway proxy relay endpoint machine computer node peer smtp imap ldap`,
		generic: `id hash hashed confirm confirmation old new current repeat retype again verify base data string str
			response hint plain plaintext raw enc encrypted encoded hex header input text prod dev live test first digest pem`,
	} {
		for w := range strings.FieldsSeq(words) {
			all[w], all[w+"s"] = role, role
		}
	}
	return all
}()

// foreignRoles has the whole names, in lower case, that hold letters beyond ASCII.
var foreignRoles = func() map[string]Role {
	all := map[string]Role{}
	for role, names := range map[Role]string{
		Password:   `contraseña hasło lösenord jelszó şifre пароль 密码 密碼 パスワード 비밀번호`,
		Phone:      `téléphone teléfono телефон 手机 手机号 电话 電話 電話番号 전화번호`,
		NationalID: `паспорт 身份证 身份证号`,
		Birth:      `生日 出生日期 生年月日 생년월일`,
		Street:     `straße dirección endereço адрес 地址 住所 주소`,
		PersonName: `prénom förnamn imię фамилия отчество 姓名 氏名 성명`,
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = role
		}
	}
	return all
}()

// qualifiers lists, for a word such as "key", the words before it that make it name a secret: api_key.
// Any word that names a secret by itself has the same effect: secret_key.
var qualifiers = map[string]*List{
	"key": NewList(`api access private priv signing sign enc encryption decryption crypto validation subscription
		master account shared preshared consumer app application admin functions hmac license licence role tls ssl ssh rsa client
		recovery backup`),
	"code": NewList(`api access private signing enc recovery backup verification reset mfa fa sms device security login
		oob activation twofa tfa factor user invite invitation confirmation`),
	"phrase": NewList(`seed recovery backup`),
	"answer": NewList(`security`),
}

// entryWords come before a "key" that is the name of a setting, not a secret: ParameterKey, meta_key.
var entryWords = NewList(`parameter setting config option meta`)

// harmlessKeys come before a "key" that opens nothing. After any other word, a key that looks random is a secret.
var harmlessKeys = NewList(`public pub publishable site cache primary foreign sort partition idempotency row object storage
	translation message unique lookup file websocket dedup group routing index react`)

// hostSuffixes may follow the name of a host's field: server_name.
var hostSuffixes = NewList(`url uri addr address name`)

// nonceWords make a whole name that of a nonce, wherever they stand in it, unless one of nonceSettings ends it.
var (
	nonceWords    = NewList(`nonce wpnonce`)
	nonceSettings = NewList(`name field param parameter header length size life lifetime ttl count enabled supported required error
		expired url endpoint type`)
)

// needQualifier are the keys of qualifiers that have no role by themselves.
var needQualifier = NewList(`phrase answer answers`)

// prefixes are written together with a following word, all in lower or upper case: dbpass, APIKEY.
var prefixes = strings.Fields(`api access secret auth private signing enc user admin db new old app client login
	account smtp ftp txt my x oauth pass require master`)

// endings name a secret whatever is written directly before them: csrfmiddlewaretoken, JSESSIONID.
var endings = []struct {
	text string
	role Role
}{
	{"token", Secret}, {"secret", Secret}, {"sessionid", Secret}, {"sessid", Secret}, {"apikey", Secret},
	{"password", Password}, {"passwd", Password}, {"pwd", Password}, {"pass", Password}, {"passwort", Password},
	{"passcode", Password}, {"passphrase", Password}, {"pswd", Password}, {"psw", Password},
	{"nonce", Secret}, {"server", Host}, {"hostname", Host}, {"dbhost", Host}, {"mailhost", Host}, {"smtphost", Host},
}

// falseCompounds are words that only happen to end in one of endings.
var falseCompounds = NewList(`bypass compass encompass surpass trespass overpass underpass lowpass highpass bandpass allpass
	multipass renderpass subpass onepass prepass annonce denonce enonce renonce prononce observer preserver`)

// flagWords turn a name into a flag: has_password.
var flagWords = NewList(`has is use uses require requires need needs show hide allow enable forgot`)

// metadataWords end the names of fields that describe a secret without holding it: token_owner_id, secret_arn.
var metadataWords = NewList(`id ids uuid guid type kind name url uri endpoint path file arn ref version method provider issuer
	audience subject user owner fingerprint thumbprint prefix at date time nonce challenge request checksum
	address contract class`)

// literals are values that say that there is no secret, or are settings of fetch and OpenAPI.
var literals = NewList(`true false null nil none undefined include same-origin omit required optional string`)

// masks are what servers write in the place of a secret, besides a row of asterisks or bullets.
var masks = NewList(`[filtered] [hidden] [masked] <hidden> <redacted> (hidden)`)

// weakPasswords are the well-known ones that pages also hold as words, apart from those in the other lists.
var weakPasswords = NewList(`administrator root guest demo default welcome changeme letmein master manager system support
	hello monkey dragon django wordpress drupal joomla tomcat jenkins grafana postgres mysql oracle ubuntu`)

// usualEndings are the endings of nearly all long English words.
var usualEndings = strings.Fields(`ion ment ing ty ive able ible ate ance ence ure ize ise ist ism ship al ly ed er or
	ar ic ent ant ry cy gy phy s ful ound ward work board ware place ct`)

// sentenceWords mark a value with spaces as a message, not a passphrase.
var sentenceWords = NewList(`the is are be must should cannot can not your please invalid required missing incorrect wrong expired
	enter has have was this`)

// everyday are words that any request, payload or note may hold.
var everyday = NewList(`
	http https get post put patch delete head options host accept content type length encoding language connection close keep alive
	user agent cookie authorization bearer basic origin referer location cache control date server text html json xml plain form
	application charset www urlencoded gzip deflate true false null api login logout admin search script alert img src onerror svg
	select union where order sleep test name data page path query body header request response parameter value token session
	password account access error status check found idor xss sql sqli csrf ssrf cors jwt url injection reflected stored missing
	also any are been both but can could does each from has have into its may more only other same see should some than that
	their them then there these they this used uses using was were what when which while who will with without would
	read reads send sends sent show shows return returns change allow allows input output users owner note here need needs`)
