// A triangle that turns with the time, drawn in WebGL. A click plays a tone, and moves it while the tone sounds.
#include <AL/al.h>
#include <AL/alc.h>
#include <GLES2/gl2.h>
#include <emscripten.h>
#include <emscripten/html5.h>
#include <math.h>
#include <stdlib.h>

#ifndef POINTS
#define POINTS 10
#endif
#ifndef GREEN
#define GREEN "0.8"
#endif

enum { RATE = 22050, SAMPLES = RATE / 4 };
static GLint turn_at, shift_at;
static ALuint tone;
static int score, is_sounding;
static float shift;

static void attach(GLuint program, GLenum kind, const char *source) {
  GLuint shader = glCreateShader(kind);
  glShaderSource(shader, 1, &source, NULL);
  glCompileShader(shader);
  glAttachShader(program, shader);
}

static void open_picture(void) {
  static const float corners[] = {0, 0.5, -0.5, -0.5, 0.5, -0.5};
  EmscriptenWebGLContextAttributes attributes;
  emscripten_webgl_init_context_attributes(&attributes);
  emscripten_webgl_make_context_current(emscripten_webgl_create_context("#view", &attributes));
  GLuint program = glCreateProgram(), buffer;
  attach(program, GL_VERTEX_SHADER,
         "attribute vec2 p; uniform float turn, shift;"
         "void main() { gl_Position = vec4(p.x * cos(turn) + shift, p.y, 0, 1); }");
  attach(program, GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(1, " GREEN ", 0, 1); }");
  glLinkProgram(program);
  glUseProgram(program);
  turn_at = glGetUniformLocation(program, "turn");
  shift_at = glGetUniformLocation(program, "shift");
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glBufferData(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STATIC_DRAW);
  glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, 0);
  glEnableVertexAttribArray(0);
}

static void open_sound(void) {
  static short wave[SAMPLES];
  for (int sample = 0; sample < SAMPLES; sample++) wave[sample] = 3000 * sin(sample * 0.1);
  alcMakeContextCurrent(alcCreateContext(alcOpenDevice(NULL), NULL));
  ALuint buffer;
  alGenBuffers(1, &buffer);
  alBufferData(buffer, AL_FORMAT_MONO16, wave, sizeof wave, RATE);
  alGenSources(1, &tone);
  alSourcei(tone, AL_BUFFER, buffer);
}

static EM_BOOL clicked(int type, const EmscriptenMouseEvent *event, void *data) {
#ifdef TRAPS
  __builtin_trap();
#endif
  alSourcePlay(tone);
  is_sounding = 1;
  return EM_TRUE;
}

static EM_BOOL draw(double time, void *data) {
  ALint state;
  alGetSourcei(tone, AL_SOURCE_STATE, &state);
  if (state == AL_PLAYING) shift += emscripten_random() / 100;
  if (is_sounding && state != AL_PLAYING) {
    is_sounding = 0;
    score += POINTS;
    EM_ASM({ document.getElementById("out").textContent = $0 + " points"; }, score);
  }
  glClear(GL_COLOR_BUFFER_BIT);
  glUniform1f(turn_at, time / 500);
  glUniform1f(shift_at, shift);
  glDrawArrays(GL_TRIANGLES, 0, 3);
  return EM_TRUE;
}

int main(void) {
  open_picture();
  open_sound();
  emscripten_set_click_callback("#view", NULL, EM_FALSE, clicked);
  emscripten_request_animation_frame_loop(draw, NULL);
  EM_ASM({ document.getElementById("out").textContent = "ready"; });
}
