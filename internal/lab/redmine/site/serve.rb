# Fills a new database and serves Redmine, in one process because Rails is slow to load.

require "json"
require_relative "config/environment"
require_relative "mail_file"
require_relative "seed"

lab = JSON.parse(File.read("lab.json"))

ActiveJob::Base.queue_adapter = :inline
ActionMailer::Base.add_delivery_method(:mail_file, MailFile)
ActionMailer::Base.delivery_method = :mail_file
Seed.fill_database(lab)
ActionMailer::Base.perform_deliveries = true

ip, port = lab["address"].split(":")
Rack::Handler.get("webrick").run(Rails.application, Host: ip, Port: port, AccessLog: [], DoNotReverseLookup: true) do |server|
  trap("TERM") { server.shutdown }
end
