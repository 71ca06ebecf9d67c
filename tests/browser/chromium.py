"""Drives headless Chromium over its DevTools pipe, so that no port is opened."""
import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile

FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
         '--disable-background-networking', '--disable-component-update',
         '--disable-dev-shm-usage', '--hide-scrollbars', '--remote-debugging-pipe']
PATIENCE_SECONDS = 120


def find():
    """The browser's path, or None. CHROMIUM names one that is not on PATH."""
    return os.environ.get('CHROMIUM') or shutil.which('chromium') or shutil.which('google-chrome')


class Browser:
    """One tab. `events` holds what the browser has reported since the last `open`."""

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()
        self.buffer, self.events, self.sent, self.session = b'', [], 0, None

        def place_pipes():
            moved = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 10) for fd in (commands, replies)]
            os.dup2(moved[0], 3)
            os.dup2(moved[1], 4)

        # Chromium refuses to start as root with its sandbox on.
        flags = FLAGS + ['--no-sandbox'] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            [find(), *flags, f'--user-data-dir={self.folder.name}', 'about:blank'],
            preexec_fn=place_pipes, close_fds=False, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        tab = self.call('Target.createTarget', url='about:blank')
        self.session = self.call('Target.attachToTarget', flatten=True, **tab)['sessionId']
        for domain in ('Page', 'Network', 'Log'):
            self.call(f'{domain}.enable')

    def close(self):
        os.close(self.commands)  # which tells it to quit
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        os.close(self.replies)
        self.folder.cleanup()

    def receive(self):
        while b'\0' not in self.buffer:
            if not select.select([self.replies], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError('Chromium does not answer')
            chunk = os.read(self.replies, 1 << 20)
            if not chunk:
                raise EOFError('Chromium has quit')
            self.buffer += chunk
        text, self.buffer = self.buffer.split(b'\0', 1)
        message = json.loads(text)
        if 'method' in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.sent += 1
        message = {'id': self.sent, 'method': method, 'params': params}
        if self.session:
            message['sessionId'] = self.session
        os.write(self.commands, json.dumps(message).encode() + b'\0')
        while (reply := self.receive()).get('id') != self.sent:
            pass
        if 'error' in reply:
            raise RuntimeError(f'{method}: {reply["error"]}')
        return reply['result']

    def reported(self, method):
        return [event['params'] for event in self.events if event['method'] == method]

    def emulate(self, width=1100, scheme='light', media='screen', scale=1):
        self.call('Emulation.setDeviceMetricsOverride', width=width, height=800,
                  deviceScaleFactor=scale, mobile=False)
        self.call('Emulation.setEmulatedMedia', media=media,
                  features=[{'name': 'prefers-color-scheme', 'value': scheme}])

    def open(self, path):
        self.events = []
        self.call('Page.navigate', url=path.resolve().as_uri())
        while not self.reported('Page.loadEventFired'):
            self.receive()

    def evaluate(self, expression):
        reply = self.call('Runtime.evaluate', expression=expression, returnByValue=True)
        if 'exceptionDetails' in reply:
            raise RuntimeError(reply['result'].get('description'))
        return reply['result'].get('value')

    def unfold(self):
        self.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")

    def point_at(self, x, y):
        self.call('Input.dispatchMouseEvent', type='mouseMoved', x=x, y=y)

    def screenshot(self, height=None):
        """The page as a PNG, whole or down to `height`."""
        size = self.call('Page.getLayoutMetrics')['cssContentSize']
        clip = {'x': 0, 'y': 0, 'width': size['width'], 'scale': 1,
                'height': min(size['height'], height or size['height'])}
        return base64.b64decode(self.call('Page.captureScreenshot', clip=clip,
                                          captureBeyondViewport=True)['data'])
