package briefing

import (
	"slices"
	"strings"
)

// A sign is what gives away software that does not name itself. Each field lists alternatives, with spaces between them.
type sign struct {
	name    string
	cookies string // how a cookie's name starts; one that ends in = is the whole name
	headers string // how a response header's name starts, in lower case
	paths   string // how a request's path starts
	markup  string // what a page's tags, scripts or title hold
}

func (s sign) shows(headers, cookies []string, path, markup string) bool {
	return startsAny(s.headers, headers...) || startsAny(s.cookies, cookies...) || startsAny(s.paths, path) ||
		slices.ContainsFunc(strings.Fields(s.markup), func(part string) bool { return strings.Contains(markup, part) })
}

func startsAny(starts string, texts ...string) bool {
	for start := range strings.FieldsSeq(starts) {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.HasPrefix(text, start) }) {
			return true
		}
	}
	return false
}

// signs lists applications, then frameworks and languages, then what stands in front of them.
func signs() []sign {
	return []sign{
		{name: "Gitea", cookies: "i_like_gitea= gitea_"},
		{name: "Gogs", cookies: "i_like_gogs="},
		{name: "GitLab", cookies: "_gitlab_session=", headers: "x-gitlab-"},
		{name: "Jenkins", headers: "x-jenkins x-hudson"},
		{name: "Jira", cookies: "atlassian.xsrf.token=", headers: "x-ausername"},
		{name: "Confluence", headers: "x-confluence-"},
		{name: "Redmine", cookies: "_redmine_session= Redmine="},
		{name: "Grafana", cookies: "grafana_session", markup: "grafanaBootData"},
		{name: "Kibana", headers: "kbn-name"},
		{name: "Keycloak", cookies: "KEYCLOAK_ KC_RESTART="},
		{name: "Nextcloud", cookies: "oc_sessionPassphrase= nc_sameSiteCookie __Host-nc_sameSiteCookie"},
		{name: "WordPress", cookies: "wordpress_ wp-settings-", headers: "x-wp-", markup: "/wp-includes/"},
		{name: "Drupal", headers: "x-drupal-", markup: "data-drupal-selector"},
		{name: "Joomla", cookies: "joomla_", markup: "joomla-script-options"},
		{name: "Magento", cookies: "mage-", headers: "x-magento-"},
		{name: "Shopify", headers: "x-shopify- x-shopid"},
		{name: "Moodle", cookies: "MoodleSession"},
		{name: "DokuWiki", cookies: "DokuWiki="},
		{name: "Discourse", headers: "x-discourse-"},
		{name: "Mattermost", cookies: "MMAUTHTOKEN="},
		{name: "phpMyAdmin", cookies: "phpMyAdmin= pma_lang="},
		{name: "Roundcube", cookies: "roundcube_"},
		{name: "Odoo", markup: "odoo.__session_info__"},
		{name: "SharePoint", headers: "microsoftsharepointteamservices sprequestguid"},
		{name: "JupyterHub", cookies: "jupyterhub-"},
		{name: "Node-RED", markup: "<title>Node-RED red/red.min.js"},
		{name: "oidc-provider", cookies: "_interaction_resume="},

		{name: "Django", cookies: "csrftoken= django_language=", markup: "csrfmiddlewaretoken"},
		{name: "Rails", markup: `name="authenticity_token" content="authenticity_token"`},
		{name: "Laravel", cookies: "laravel_session= laravel-session="},
		{name: "Symfony", headers: "x-debug-token"},
		{name: "CodeIgniter", cookies: "ci_session="},
		{name: "CakePHP", cookies: "CAKEPHP="},
		{name: "Express", cookies: "connect.sid="},
		{name: "Koa", cookies: "koa.sess koa:sess"},
		{name: "Next.js", headers: "x-nextjs-", paths: "/_next/", markup: "__NEXT_DATA__ /_next/static/"},
		{name: "Nuxt", paths: "/_nuxt/", markup: "__NUXT__"},
		{name: "Angular", markup: "ng-version= <app-root"},
		{name: "AngularJS", markup: "ng-app="},
		{name: "Phoenix", markup: "data-phx-"},
		{name: "Play", cookies: "PLAY_SESSION="},
		{name: "JSF", markup: "javax.faces.ViewState jakarta.faces.ViewState"},
		{name: "Java", cookies: "JSESSIONID"},
		{name: "ASP.NET Core", cookies: ".AspNetCore."},
		{name: "ASP.NET", cookies: "ASP.NET_SessionId= .ASPXAUTH=", markup: "__VIEWSTATE"},
		{name: "ColdFusion", cookies: "CFID= CFTOKEN="},
		{name: "PHP", cookies: "PHPSESSID="},
		{name: "GraphQL", paths: "/graphql /api/graphql"},

		{name: "Cloudflare", headers: "cf-ray"},
		{name: "CloudFront", headers: "x-amz-cf-id"},
		{name: "AWS load balancer", cookies: "AWSALB"},
		{name: "F5 BIG-IP", cookies: "BIGipServer"},
		{name: "Imperva", cookies: "incap_ses_"},
		{name: "Varnish", headers: "x-varnish"},
	}
}
