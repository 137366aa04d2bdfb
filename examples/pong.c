/* An evolved champion in a C program: it plays ten games of pong against a paddle that follows the ball.
 *
 *     neuroevo export populations/pong.json --out champion.h
 *     gcc -std=c99 -I. examples/pong.c -lm -o pong && ./pong
 */
#include <math.h>
#include <stdio.h>

#include "champion.h"

#define GAMES 10
#define MOST_STEPS 3600
#define SIZE 800.0
#define CENTRE 400.0
#define RADIUS 10.0
#define HALF_PADDLE 50.0
#define PLAYER_LINE 760.0
#define OPPONENT_LINE 40.0

typedef struct {
    double x, y, vx, vy;
} Ball;

static double clip(double value, double low, double high) { return fmin(fmax(value, low), high); }

static double moved(double paddle, double speed) { return clip(paddle + speed, HALF_PADDLE, SIZE - HALF_PADDLE); }

/* The angle is in radians from straight down. */
static Ball serve(double angle) { return (Ball){CENTRE, CENTRE, 5 * sin(angle), 5 * cos(angle)}; }

/* Sends the ball back if it has just crossed the paddle's line where the paddle is. */
static int is_returned(Ball *ball, double line, double paddle, double spin) {
    const double offset = ball->x - paddle;
    const int has_crossed = (ball->y - line) * ball->vy >= 0 && (ball->y - ball->vy - line) * ball->vy < 0;
    const int is_outward = (line > CENTRE) == (ball->vy > 0);
    if (!has_crossed || !is_outward || fabs(offset) >= HALF_PADDLE) return 0;
    ball->y = line;
    ball->vy = -ball->vy;
    ball->vx += 3 * offset / HALF_PADDLE + spin;
    return 1;
}

/* Asks the champion which way to move. It sees the game on the scales that it evolved with. */
static double speed_of(champion_state *champion, Ball ball, double paddle) {
    const float observation[CHAMPION_OBSERVATIONS] = {
        ball.x / CENTRE - 1, ball.y / CENTRE - 1, ball.vx / 20, ball.vy / 5, paddle / CENTRE - 1, (ball.x - paddle) / 100,
    };
    float action[CHAMPION_ACTIONS];
    champion_step(champion, observation, action);
    return action[0] < -0.4f ? -11 : action[0] < 0.2f ? 0 : 11;
}

int main(void) {
    int returns = 0, won = 0, lost = 0;
    for (int game = 0; game < GAMES; game++) {
        const double angle = (game + 0.5) / GAMES - 0.5;
        Ball ball = serve(angle);
        double paddle = CENTRE, opponent = CENTRE;
        champion_state champion;
        champion_reset(&champion);

        for (int step = 0; step < MOST_STEPS && ball.y <= SIZE - RADIUS; step++) {
            const double speed = speed_of(&champion, ball, paddle);
            const double opponent_speed = clip(ball.x - opponent, -12, 12);
            paddle = moved(paddle, speed);
            opponent = moved(opponent, opponent_speed);

            const double x = ball.x + ball.vx;
            ball.x = clip(x, RADIUS, SIZE - RADIUS);
            if (ball.x != x) ball.vx = -ball.vx;
            ball.y += ball.vy;
            returns += is_returned(&ball, PLAYER_LINE, paddle, 0.5 * speed);
            is_returned(&ball, OPPONENT_LINE, opponent, 0.25 * opponent_speed);
            if (ball.y < RADIUS) {
                won++;
                ball = serve(angle);
            }
        }
        lost += ball.y > SIZE - RADIUS;
    }
    printf("%d returns, %d points won and %d lost\n", returns, won, lost);
    return 0;
}
