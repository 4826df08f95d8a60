#!/usr/bin/python3
"""A WebKitGTK window for WebKitWebDriver that saves downloads in the folder given, and prints faults.

WebKitGTK's own MiniBrowser asks where to save, in a dialog that WebDriver cannot reach.
"""

import os
import sys

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("WebKit2", "4.1")
from gi.repository import Gtk, WebKit2

REPORT_FAULTS = """
const report = (fault) => webkit.messageHandlers.fault.postMessage(String(fault));
addEventListener('error', (it) => report(it.message));
addEventListener('unhandledrejection', (it) => report(it.reason));
addEventListener('securitypolicyviolation', (it) => report(`The CSP blocked ${it.blockedURI}`));
"""


def save_in_folder(download, name):
    """The file is NAME.part until WebKit says how it ended, and then NAME or NAME.failed."""
    path = os.path.join(sys.argv[1], name)
    download.set_destination(f"{path}.part")
    naming = download.connect("finished", lambda _: os.rename(f"{path}.part", path))

    def fail(_download, error):
        # "finished" follows a failure too.
        download.disconnect(naming)
        with open(f"{path}.failed", "w") as file:
            file.write(error.message)

    download.connect("failed", fail)
    return True


def print_fault(_manager, message):
    print("Fault:", message.get_js_value().to_string(), flush=True)


def open_window(_session):
    view = WebKit2.WebView(web_context=context, is_controlled_by_automation=True)
    manager = view.get_user_content_manager()
    manager.register_script_message_handler("fault")
    manager.connect("script-message-received::fault", print_fault)
    frames = WebKit2.UserContentInjectedFrames.TOP_FRAME
    manager.add_script(WebKit2.UserScript(REPORT_FAULTS, frames, WebKit2.UserScriptInjectionTime.START))
    window = Gtk.Window(default_width=1280, default_height=900)
    window.add(view)
    window.show_all()
    return view


def start_session(_context, session):
    application = WebKit2.ApplicationInfo()
    application.set_name("Strew tests")
    session.set_application_info(application)
    session.connect("create-web-view", open_window)
    session.connect("will-close", Gtk.main_quit)


context = WebKit2.WebContext.new_ephemeral()
context.set_automation_allowed(True)
context.connect("automation-started", start_session)
context.connect("download-started", lambda _, it: it.connect("decide-destination", save_in_folder))
Gtk.main()
